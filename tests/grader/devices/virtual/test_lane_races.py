"""A missing __syncwarp(), beside what looks like one."""

import pytest

from tests.grader.devices.virtual.snippets import finding, output

EXCHANGE = """
    st{kind}.shared.b32 [%my_tile], %t;
    {between}
    xor.b32 %a, %my_tile, 4; ld{kind}.shared.b32 %v, [%a];
    st.global.b32 [%my_out], %v;
"""
FILL = "st.shared.b32 [%my_tile], %t; bar.warp.sync -1;"

ORDERED = {
    "__syncwarp": {"between": "bar.warp.sync -1;"},
    "__syncwarp on two paths": {"between": "@%first bra A; bar.warp.sync -1; bra B; A: bar.warp.sync -1; B:"},
    "__syncthreads": {"between": "bar.sync 0;"},
    "a shuffle": {"between": "shfl.sync.down.b32 %w, %t, 1, 31, -1;"},
    "a fence": {"between": "membar.cta;"},
    "volatile": {"kind": ".volatile"},
}


@pytest.mark.parametrize("threads", [32, 64])
def test_a_lane_may_not_read_what_another_has_just_stored(threads):
    assert finding(EXCHANGE.format(kind="", between=""), threads=threads) == (
        "race",
        "line 3, block (0,0,0), thread 0: load of byte 4 of the shared array tile races with line 1, which "
        "writes it in thread 1. The threads of a warp need not run in step, so put __syncwarp() "
        "between the two.",
    )


@pytest.mark.parametrize("parts", ORDERED.values(), ids=ORDERED)
def test_whatever_may_order_lanes_passes(parts):
    snippet = EXCHANGE.format(**{"kind": "", "between": ""} | parts)

    assert output(snippet, blocks=2) == [thread ^ 1 for thread in range(64)]


def test_triton_places_its_own_barriers():
    snippet = EXCHANGE.format(kind="", between="mov.u32 %a, global_smem;")

    assert len(output(snippet, directives=".reqntid 64")) == 64


def test_a_lane_may_not_overwrite_what_another_has_just_read():
    snippet = f"""
        {FILL} ld.shared.b32 %w, [%my_tile];
        xor.b32 %a, %my_tile, 4; ld.shared.b32 %v, [%a];
        ld.shared.b32 %w, [%my_tile]; add.u32 %v, %v, %w; {{}}
        st.shared.b32 [%my_tile], %v; st.global.b32 [%my_out], %v;
    """
    _, message = finding(snippet.format(""))

    assert message.startswith("line 2, block (0,0,0), thread 1: load of byte 0")
    assert "races with line 4, which writes it in thread 0." in message
    assert output(snippet.format("bar.warp.sync -1;"))[:4] == [1, 1, 5, 5]


def test_a_broadcast_races_only_if_another_lane_uses_it():
    """nvcc may turn a load under a condition into a load and a selection."""
    snippet = "@%first st.shared.b32 [tile], 7;\nld.shared.b32 %v, [tile];\n{} st.global.b32 [%my_out], %v;"

    assert finding(snippet.format(""), threads=32)[1].startswith("line 2, block (0,0,0), thread 1: load")
    assert output(snippet.format("@%first"), threads=32) == [7]


def test_a_wide_load_races_only_in_the_words_that_are_used():
    """nvcc loads four words where the source loads three."""
    snippet = f"""
        {FILL} ld.shared.v4.b32 {{%a, %w, %v, %a}}, [tile];
        @%first st.shared.b32 [tile + OFFSET], 7; st.global.b32 [%my_out], %v;
    """

    assert "__syncwarp()" in finding(snippet.replace("OFFSET", "8"), threads=32)[1]
    assert output(snippet.replace("OFFSET", "4"), threads=32) == [2] * 32


def test_a_lane_may_drop_a_racing_value_and_use_a_later_one_from_that_line():
    snippet = f"""
        {FILL} mov.u32 %w, 0;
        AGAIN: ld.shared.b32 %a, [tile];
        {{ .reg .pred %mine, %more; setp.eq.u32 %mine, %w, %t; @%mine add.u32 %v, %a, 2;
        @%mine st.shared.b32 [tile], %v; bar.warp.sync -1;
        add.u32 %w, %w, 1; setp.lt.u32 %more, %w, 32; @%more bra AGAIN; }}
        st.global.b32 [%my_out], %v;
    """

    assert output(snippet, threads=32) == list(range(2, 66, 2))


@pytest.mark.parametrize(
    "snippet",
    [
        "st.shared.b32 [tile], 7; ld.shared.b32 %v, [tile];",
        f"{FILL} add.u32 %a, %tile, %t; st.shared.b8 [%a], 7; ld.shared.u8 %v, [%a];",
        "st.shared.b32 [tile], %t; st.shared.b32 [tile], %my_tile; mov.u32 %v, 7;",
    ],
    ids=["all store one value", "each has a byte of a word", "all store into a spare slot"],
)
def test_lanes_may_share_a_word(snippet):
    assert output(snippet + "st.global.b32 [%my_out], %v;", threads=32) == [7] * 32


def test_a_copy_that_one_lane_has_waited_for_is_not_yet_anothers():
    snippet = """
        cp.async.ca.shared.global [%my_tile], [%my_x], 4; cp.async.wait_all; {}
        xor.b32 %a, %my_tile, 4; ld.shared.b32 %v, [%a]; st.global.b32 [%my_out], %v;
    """

    assert "__syncwarp()" in finding(snippet.format(""))[1]
    assert output(snippet.format("bar.warp.sync -1;"))[:4] == [1, 0, 3, 2]
