"""Counters, the picture and tallies, on snippets. test_nsight.py holds sectors and conflicts to a card's."""

import pytest

from grader import picture
from grader.devices.protocol import DeviceError
from grader.messages import Replay
from tests.grader.devices.virtual.snippets import run

LOAD_TILE = """
@%first mbarrier.init.shared.b64 [landed], 1;
@%first cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes \
[tile], [%map, {0}], [landed];
"""
WGMMA = """
mov.u64 %at, 64; setp.eq.u32 %p, 0, 1;
wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%s0, %s1, %s2, %s3}, {%v, %v, %v, %v}, %at, %p, 1, 1, 0;
"""

# Two blocks of two warps each run these, and the last line is looked at.
COUNTED = {
    "every block loads the same": (
        "ld.global.u32 %v, [%my_x];",
        {"load_requests": 4, "load_sectors": 16, "load_bytes": 512, "least_load_bytes": 256},
    ),
    "a strided store": (
        "mad.wide.u32 %at, %t, 16, %out;\nst.global.u32 [%at], 1;",
        {"store_requests": 4, "store_sectors": 64, "excess_store_sectors": 48}
        | {"store_bytes": 512, "least_store_bytes": 256},
    ),
    "a generic address in shared memory": (
        "cvt.u64.u32 %at, %my_tile; cvta.shared.u64 %at, %at;\nld.u32 %v, [%at];",
        {"shared_loads": 4, "shared_load_bytes": 512, "wavefronts": 4},
    ),
    "one lane's atomic": (
        "@%first red.global.add.u32 [%state], 1;",
        {"instructions": 2, "idle_lanes": 62, "atomics": 2, "store_requests": 2, "store_sectors": 2}
        | {"store_bytes": 8, "least_store_bytes": 4},
    ),
    "local memory": ("st.local.u32 [depot], %t;", {"local_accesses": 4}),
    "a parameter": ("ld.param.u64 %at, [x];", {}),
    "a shuffle": ("shfl.sync.down.b32 %v, %t, 1, 31, -1;", {"shuffles": 4}),
    "integers": ("mad.lo.u32 %v, %t, %t, %t;", {}),
    "pairs of halves": ("fma.rn.f16x2 %v, %t, %t, %t;", {"scalar_flops": 128 * 4}),
    "mma": (
        "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%v, %w}, {%t, %t}, {%t}, {%t, %t};",
        {"mma_flops": 4 * 2 * 16 * 8 * 8},
    ),
    "wgmma": (WGMMA, {"wgmma_flops": 4 * 2 * 16 * 8 * 16}),
    "TMA": (
        LOAD_TILE,
        {"instructions": 2, "idle_lanes": 62, "tma_bytes": 512, "load_bytes": 512, "least_load_bytes": 256},
    ),
}


def observed(*snippets, launch=None, **request):
    return run(*snippets, request=Replay(**request), **launch or {})[1].observed


@pytest.mark.parametrize(("snippet", "counts"), COUNTED.values(), ids=COUNTED)
def test_a_line_is_counted(snippet, counts):
    last = observed(snippet, launch={"blocks": 2}, counted=True, checked=False)
    found = dict(last.counters.lines[-1].counts)

    # The snippet's last line has the kernel's `ret` too.
    found["instructions"] -= 4
    assert found == {"instructions": 4} | counts


def test_launches_add_up_and_the_runs_that_try_a_suspicion_do_not():
    suspect = "ld.global.u32 %v, [%my_out];"

    assert observed(suspect, suspect, counted=True).counters.totals["load_requests"] == 4


def spans_of(launch):
    return {program.block[0]: [tuple(span) for span in program.spans] for program in launch.programs}


def test_the_picture_has_each_programs_tile_in_each_launch():
    tiles = """
    shr.u32 %v, %t, 3; and.b32 %w, %t, 7; mad.lo.u32 %v, %v, 32, %w; mad.lo.u32 %v, %b, 8, %v;
    mad.wide.u32 %at, %v, 4, %x; ld.global.u32 %w, [%at];
    mad.wide.u32 %at, %v, 4, %out; st.global.u32 [%at], %w;
    """
    drawn = observed(tiles, "red.global.add.u32 [%state+12], 1;", launch={"blocks": 2}, drawn=True).picture

    assert [tensor.name for tensor in drawn.tensors] == ["x", "state", "out"]
    assert spans_of(drawn.launches[0])[1] == [(0, "read", 8, 8, 32, 8), (2, "write", 8, 8, 32, 8)]
    assert spans_of(drawn.launches[1])[0] == [(1, "atomic", 3, 1, 0, 1)]


def test_a_failure_is_drawn_past_its_strays_with_its_own_program():
    stray = "add.u32 %v, %b, %t; mad.wide.u32 %at, %v, 4, %x; ld.global.u32 %w, [%at];"
    with pytest.raises(DeviceError) as raised:
        run(stray, blocks=300)

    request = {"checked": False, "drawn": True, "forgiving": True, "site": raised.value.site}
    drawn = observed(stray, launch={"blocks": 300}, **request).picture

    assert (drawn.fault.block, drawn.fault.tensor, drawn.fault.element) == ((193, 0, 0), 0, 256)
    assert spans_of(drawn.launches[0])[193] == [(0, "read", 193, 64, 0, 1)]
    assert spans_of(drawn.launches[0])[299] == [(0, "read", 299, 64, 0, 1)]


def test_scattered_accesses_in_many_launches_make_a_small_picture():
    scattered = """
    mul.lo.u32 %v, %t, %t; mad.lo.u32 %v, %v, %t, %b; rem.u32 %v, %v, 251;
    mad.wide.u32 %at, %v, 4, %x; ld.global.u32 %w, [%at]; st.global.u32 [%my_out], 1;
    """
    drawn = observed(*[scattered] * 10, launch={"blocks": 80, "threads": 128}, drawn=True).picture
    first = drawn.launches[0].programs[0]

    assert (len(drawn.launches), drawn.launch_count) == (picture.MAX_LAUNCHES, 10)
    assert len(drawn.model_dump_json()) < 20_000
    assert first.is_partial and (2, "write", 0, 128, 0, 1) in first.spans


def test_a_page_is_given_few_runs_to_draw(monkeypatch):
    monkeypatch.setattr(picture, "MAX_SPANS", 8)
    monkeypatch.setattr(picture, "RUNS_PER_SPAN", 10)
    strided = "mad.wide.u32 %at, %t, 8, %x; ld.global.u32 %w, [%at];"
    programs = observed(strided, launch={"blocks": 9}, drawn=True).picture.launches[0].programs

    assert [(each.spans, each.is_partial) for each in programs] == [(((0, "read", 0, 1, 2, 40),), True)] * 2


MEETINGS = {
    "a cluster": ("barrier.cluster.arrive; barrier.cluster.wait;", {"cluster": 2}),
    "a spin": (
        "@%first red.global.add.u32 [%state], 1;\n"
        "spin: ld.volatile.global.u32 %a, [%state]; setp.lt.u32 %p, %a, 2; @%p bra spin;",
        {},
    ),
}


@pytest.mark.parametrize(("meeting", "launch"), MEETINGS.values(), ids=MEETINGS)
def test_blocks_that_take_turns_count_each_element_once(meeting, launch):
    load = "ld.global.u32 %v, [%my_x];"

    tally = observed(f"{load}\n{meeting}\n{load}", launch={"blocks": 2} | launch, tallied=("x",))

    assert tally.most_read == {"x": 64}
