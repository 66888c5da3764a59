"""Races, each beside the same code with what orders it."""

import pytest

from grader.messages import Replay
from tests.grader.devices.virtual.snippets import finding, output

BOTH_ORDERS = pytest.mark.parametrize(
    "replay", [Replay(), Replay(reordered=True)], ids=["forward", "backward"]
)

# Between blocks


def test_blocks_that_add_to_one_element_race_unless_they_use_atomics():
    plain = """
        @%first ld.global.b32 %v, [%state+8];
        add.u32 %v, %v, 1; @%first st.global.b32 [%state+8], %v;
    """
    atomic = "@%first red.global.add.u32 [%state+8], 1;"
    show = "ld.global.b32 %v, [%state+8]; st.global.b32 [%out], %v;"

    assert output(atomic, show, blocks=3) == [3]
    assert finding(plain, blocks=3) == (
        "race",
        "line 1, block (1,0,0): load of state[2] races with line 2, which writes it in block (0,0,0). "
        "Blocks run in any order, so use atomics or another launch.",
    )


def test_blocks_may_store_one_value_but_not_two():
    assert output("st.global.b32 [%my_out], 7;", blocks=2) == [7] * 64
    assert "store to out[0] races with line 1" in finding("st.global.b32 [%my_out], %b;", blocks=2)[1]


def test_a_store_races_with_the_first_of_several_readers():
    snippet = """
        ld.global.b32 %v, [%state];
        setp.eq.u32 %p, %b, 2; and.pred %p, %p, %first; @%p st.global.b32 [%state], 1;
    """

    assert "races with line 1, which reads it in block (0,0,0)" in finding(snippet, blocks=3)[1]


LAST_BLOCK = """
    mad.wide.u32 %at, %b, 4, %state; add.u32 %v, %b, 1; st.global.b32 [%at+4], %v;
    {fence}
    atom.{order}.gpu.global.add.u32 %a, [%state], 1; setp.eq.u32 %p, %a, 1;
    @%p ld.global.b32 %v, [%state+4]; @%p ld.global.b32 %w, [%state+8];
    add.u32 %v, %v, %w; @%p st.global.b32 [%out], %v;
"""


@pytest.mark.parametrize(("fence", "order"), [("membar.gl;", "relaxed"), ("", "acq_rel")])
def test_the_last_block_may_read_what_others_have_released(fence, order):
    assert output(LAST_BLOCK.format(fence=fence, order=order), blocks=2, threads=1) == [3]


@pytest.mark.parametrize("fence", ["", "membar.cta;"])
def test_a_counter_alone_releases_nothing(fence):
    _, message = finding(LAST_BLOCK.format(fence=fence, order="relaxed"), blocks=2, threads=1)

    assert message.startswith("line 4, block (1,0,0): load of state[1] races with line 1")


# Between warps


def test_tritons_copies_of_one_element_may_differ():
    """Triton's kernels have `global_smem` and `.reqntid`. There the compiler picks the warps that store."""
    triton = "mov.u32 %a, global_smem;\n"
    copies = "shr.u32 %v, %t, 5; st.shared.b32 [%tile], %v;"
    two_stores = "setp.lt.u32 %p, %t, 32; @%p st.shared.b32 [%tile], 1;\n@!%p st.shared.b32 [%tile], 2;"
    fixed = {"directives": ".reqntid 64"}

    assert output(triton + copies, **fixed) == []
    assert finding(copies, **fixed)[0] == finding(triton + two_stores, **fixed)[0] == "race"
    assert finding(triton + copies)[0] == finding(triton + copies, directives=".maxntid 64")[0] == "race"


EXCHANGE = """
    st.{space}.b32 [{own}], %t;
    {barrier}
    xor.b32 %a, %t, {distance}; {other}; ld.{space}.b32 %v, [{place}];
    st.global.b32 [%my_out], %v;
"""
IN_SHARED = {"space": "shared", "own": "%my_tile", "other": "mad.lo.u32 %a, %a, 4, %tile", "place": "%a"}
IN_GLOBAL = {
    "space": "global",
    "own": "%my_state",
    "other": "mad.wide.u32 %at, %a, 4, %state",
    "place": "%at",
}


@pytest.mark.parametrize(
    ("memory", "barrier", "distance"),
    [(IN_SHARED, "bar.sync 0;", 32), (IN_GLOBAL, "bar.sync 0;", 32), (IN_GLOBAL, "", 1)],
    ids=["shared", "global", "lanes"],
)
def test_a_barrier_orders_warps_and_in_global_memory_lanes_need_none(memory, barrier, distance):
    snippet = EXCHANGE.format(barrier=barrier, distance=distance, **memory)

    assert output(snippet) == [thread ^ distance for thread in range(64)]


def test_warps_race_in_shared_memory():
    assert finding(EXCHANGE.format(barrier="", distance=32, **IN_SHARED)) == (
        "race",
        "line 1, block (0,0,0), warp 1: store to byte 128 of the shared array tile races with line 3, which "
        "reads it in warp 0. No barrier lies between them.",
    )


@BOTH_ORDERS
@pytest.mark.parametrize("buffer", ["state", "out"])
def test_warps_race_in_global_memory_whichever_runs_first(buffer, replay):
    snippet = f"""
        @%first st.global.b32 [%{buffer}+400], 5;
        ld.global.b32 %v, [%{buffer}+400];
        st.global.b32 [%my_out], %v;
    """

    assert finding(snippet, request=replay) == (
        "race",
        f"line 2, block (0,0,0), warp 1: load of {buffer}[100] races with line 1, which writes it in warp 0. "
        "No barrier lies between them.",
    )


def test_warps_may_store_one_value_but_not_two():
    assert (
        output("st.global.b32 [%state], 7; ld.global.b32 %v, [%state]; st.global.b32 [%my_out], %v;")
        == [7] * 64
    )
    assert "warp 1: store to out[0] races with line 1" in finding("st.global.b32 [%out], %t;")[1]


def test_a_racing_load_whose_value_is_dropped_is_no_fault():
    """As when Triton updates a scalar in place."""
    snippet = """
        ld.global.b32 %v, [%state];
        add.u32 %v, %v, 1; @%first st.global.b32 [%state], %v; @%first st.global.b32 [%out], %v;
    """

    assert output(snippet) == [1]


def test_every_warp_reads_a_flag_before_one_of_them_sets_it_atomically():
    snippet = """
        ld.global.b32 %v, [%state];
        @%first atom.global.exch.b32 %w, [%state], 1;
        st.global.b32 [%my_out], %v;
    """

    assert output(snippet) == [0] * 64


@pytest.mark.parametrize(("space", "flag"), [("global", "%state"), ("shared", "tile")])
def test_a_flag_orders_warps(space, flag):
    snippet = f"""
        @%first st.{space}.b32 [{flag}], 0; bar.sync 0; setp.lt.u32 %p, %t, 32; @%p bra WAIT;
        st.global.b32 [%my_state], %t; membar.cta; st.volatile.{space}.b32 [{flag}], 1; ret;
        WAIT: ld.volatile.{space}.b32 %v, [{flag}]; setp.eq.u32 %p, %v, 0; @%p bra WAIT;
        ld.global.b32 %v, [%my_state+128]; st.global.b32 [%my_out], %v;
    """

    assert output(snippet) == list(range(32, 64))


def test_the_blocks_of_a_cluster_race_in_each_others_shared_memory():
    snippet = """
        st.shared.b32 [%my_tile], %b;
        {}
        xor.b32 %a, %b, 1; mapa.shared::cluster.u32 %a, %my_tile, %a; ld.shared::cluster.b32 %v, [%a];
        mad.wide.u32 %at, %b, 4, %out; st.global.b32 [%at], %v; barrier.cluster.arrive; barrier.cluster.wait;
    """
    launch = {"blocks": 2, "cluster": 2, "threads": 1}

    assert output(snippet.format("barrier.cluster.arrive; barrier.cluster.wait;"), **launch) == [1, 0]
    assert "races with line 3, which reads it in block (0,0,0)" in finding(snippet.format(""), **launch)[1]


def test_many_harmless_suspicions_of_another_kind_hide_no_race():
    dropped = "ld.global.b32 %w, [%out+1000];\n" * 20

    assert finding(dropped + EXCHANGE.format(barrier="", distance=32, **IN_GLOBAL))[0] == "race"


# What leads to a stray access

INDEX = """
    st.{space}.b32 [{own}], {index}; {barrier}
    xor.b32 %a, %t, 32; {other}; ld.{space}.b32 %v, [{place}]; sub.u32 %v, %v, 1;
    mad.wide.s32 %at, %v, 4, %x; ld.global.b32 %v, [%at]; st.global.b32 [%my_out], %v;
"""


@BOTH_ORDERS
@pytest.mark.parametrize("memory", [IN_SHARED, IN_GLOBAL], ids=["unwritten", "stale"])
def test_an_index_that_is_read_too_early_is_a_race(memory, replay):
    reason, message = finding(INDEX.format(index=9, barrier="", **memory), request=replay)

    assert reason == "race"
    assert "races with line 2, which reads it" in message
    assert "What is read there goes into an address, at line 3, block (0,0,0): load of x[-" in message
    assert output(INDEX.format(index=9, barrier="bar.sync 0;", **memory)) == [8] * 64


def test_an_index_that_nothing_writes_is_an_unwritten_read():
    snippet = "ld.global.b32 %v, [%my_out];\nmad.wide.s32 %at, %v, 4, %x; ld.global.b32 %v, [%at];"
    reason, message = finding(snippet)

    assert reason == "unwritten_read"
    assert message.startswith("line 1, block (0,0,0): load of out[0], which nothing has written. An output")
    assert message.endswith("at line 2, block (0,0,0): load of x[-1], which has 256 elements.")


def test_a_stray_access_is_not_blamed_on_suspicions_beside_it():
    snippet = """
        ld.global.b32 %v, [%state]; @%first st.global.b32 [%state], 1;
        ld.global.b32 %w, [%my_out];
        ld.global.b32 %v, [%my_x+800];
    """

    assert finding(snippet) == (
        "out_of_bounds",
        "line 3, block (0,0,0): load of x[256], which has 256 elements",
    )


# Between launches

PRODUCE = "griddepcontrol.launch_dependents; add.u32 %v, %t, 1; st.global.b32 [%my_state], %v;"
CONSUME = """
    ld.global.b32 %w, [%my_x]; ld.global.b32 %a, [%my_state+512]; {}
    ld.global.b32 %v, [%my_state];
    sub.u32 %v, %v, %w; st.global.b32 [%my_out], %v;
"""


def test_a_dependent_launch_must_wait_for_what_the_one_before_writes():
    assert output(PRODUCE, CONSUME.format("")) == [1] * 64
    assert output(PRODUCE, CONSUME.format("griddepcontrol.wait;"), dependent=True) == [1] * 64
    assert finding(PRODUCE, CONSUME.format(""), dependent=True) == (
        "race",
        "line 2, block (0,0,0): load of state[0] races with the launch before, which writes it. A dependent "
        "launch must first wait, with gdc_wait() or cudaGridDependencySynchronize().",
    )
