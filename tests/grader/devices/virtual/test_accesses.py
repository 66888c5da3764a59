"""Stray, misaligned and unwritten accesses, and values that are not finite, each with a correct twin."""

import pytest

from grader.messages import NonFinite, Replay
from tests.grader.devices.virtual.snippets import finding, output, run

COPY = """
    ld.global.b32 %v, [%my_x+{load}];
    st.global.b32 [%my_out+{store}], %v;
"""

THROUGH_MEMORY = """
    st.{space}.b32 [{place}], %t;
    ld.{space}.b32 %v, [{place}];
    st.global.b32 [%my_out], %v;
"""


def test_the_last_element_is_in_bounds():
    assert output(COPY.format(load=768, store=768)) == list(range(192, 256))


@pytest.mark.parametrize(
    ("load", "store", "reason", "message"),
    [
        (772, 0, "out_of_bounds", "line 1, block (0,0,0): load of x[256], which has 256 elements"),
        (0, -4, "out_of_bounds", "line 2, block (0,0,0): store to out[-1], which has 256 elements"),
        (1 << 20, 0, "wild_access", "line 1, block (0,0,0): load of x[262144], which has 256 elements"),
    ],
)
def test_a_stray_access_of_a_tensor_names_the_element(load, store, reason, message):
    assert finding(COPY.format(load=load, store=store)) == (reason, message)


def test_a_stray_access_names_its_block():
    snippet = "mad.wide.u32 %at, %b, 256, %my_out; st.global.b32 [%at], %b;"

    assert output(snippet, blocks=4)[-1] == 3
    assert finding(snippet, blocks=5)[1] == "line 1, block (4,0,0): store to out[256], which has 256 elements"


def test_a_null_pointer_is_in_no_tensor():
    message = "line 1, block (0,0,0): load of an address in no tensor"

    assert finding("mov.u64 %at, 0; ld.global.b32 %v, [%at];") == ("wild_access", message)


@pytest.mark.parametrize(
    ("space", "last", "past", "element"),
    [
        ("shared", "%my_tile", "%my_tile+4", "byte 256 of the shared array tile, which has 256 bytes"),
        ("local", "depot+60", "depot+64", "byte 64 of the thread's local memory, which has 64 bytes"),
    ],
)
def test_an_array_has_bounds(space, last, past, element):
    assert output(THROUGH_MEMORY.format(space=space, place=last)) == list(range(64))
    assert finding(THROUGH_MEMORY.format(space=space, place=past)) == (
        "out_of_bounds",
        f"line 1, block (0,0,0): store to {element}",
    )


def test_a_vector_must_be_aligned():
    snippet = "ld.global.v4.b32 {{%s0, %s1, %s2, %s3}}, [%x+{}]; @%first st.global.b32 [%out], %s3;"

    assert output(snippet.format(16)) == [7]
    assert finding(snippet.format(8)) == (
        "misaligned",
        "line 1, block (0,0,0): load of x[2] needs an address that is a multiple of 16 bytes",
    )


@pytest.mark.parametrize(("start", "pitch", "element"), [(0, 17, "x[17]"), (0, 18, "x[18]"), (8, 16, "x[2]")])
def test_each_row_of_a_wmma_matrix_must_be_aligned(start, pitch, element):
    load = "wmma.load.c.sync.aligned.row.m16n16k16.global.f32 {{%s0, %s1, %s2, %s3, %a, %b, %v, %w}}"
    snippet = load + ", [%x+{}], {}; @%first st.global.b32 [%out], %s1;"

    assert output(snippet.format(0, 16)) == [1]
    assert finding(snippet.format(start, pitch)) == (
        "misaligned",
        f"line 1, block (0,0,0): load of {element} needs an address that is a multiple of 16 bytes",
    )


@pytest.mark.parametrize(
    ("load", "element"),
    [
        ("ld.global.b32 %v, [%out+400];", "out[100]"),
        ("ld.shared.b32 %v, [tile+8];", "byte 8 of the shared array tile"),
        ("@!%first ld.local.b32 %v, [depot+4];", "byte 4 of the thread's local memory"),
    ],
)
def test_an_unwritten_read_counts_only_if_it_reaches_the_output(load, element):
    snippet = f"""
        ld.global.b32 %w, [%out+800];
        {load}
        setp.lt.u32 %p, %t, {{}}; selp.b32 %v, %t, %v, %p; st.global.b32 [%my_out], %v;
    """
    reason, message = finding(snippet.format(63))

    assert output(snippet.format(64)) == list(range(64))
    assert reason == "unwritten_read"
    assert message.startswith(f"line 2, block (0,0,0): load of {element}, which nothing has written, reaches")


def test_an_unwritten_read_is_found_behind_a_maximum_that_ignores_the_poison():
    snippet = "ld.shared.f32 %v, [tile]; max.f32 %v, %v, 0f00000000; st.global.f32 [%my_out], %v;"

    assert finding(snippet, dtype="float32")[0] == "unwritten_read"


def test_an_atomic_needs_its_place_set_first():
    add = "red.global.add.u32 [%out], 1;"

    assert output("@%first st.global.b32 [%out], 0;", add) == [64]
    assert "atomic on out[0], which nothing has written" in finding(add)[1]


@pytest.mark.parametrize(
    ("step", "origin"),
    [
        ("ex2.approx.f32 %v, %v;", NonFinite(value="infinity", line=3)),
        ("div.rn.f32 %v, %v, %v;", NonFinite(value="NaN", line=3)),
        ("sqrt.rn.f32 %v, %v;", None),
    ],
)
def test_the_line_is_named_that_first_made_what_is_not_finite_in_the_output(step, origin):
    snippet = f"""
        ld.global.f32 %v, [%my_x];
        rcp.rn.f32 %w, %v; min.f32 %w, %w, 0f3F800000;
        {step}
        sub.f32 %v, %v, %v; add.f32 %v, %v, %w;
        st.global.f32 [%my_out], %v;
    """

    assert run(snippet, threads=256, dtype="float32", request=Replay(trace=True))[1].non_finite == origin


def test_an_unknown_instruction_is_named_only_if_it_is_reached():
    snippet = """
        st.global.b32 [%my_out], %t; setp.eq.u32 %p, %t, {};
        @%p mov.u32 %v, %pm0;
    """

    assert output(snippet.format(64)) == list(range(64))
    assert finding(snippet.format(63)) == (
        "unsupported",
        "The virtual GPU cannot run mov.u32 of %pm0. This submission needs a GPU.",
    )
