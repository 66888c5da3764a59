"""A load of shared memory that races with another warp's store counts only if its value is used."""

import pytest

from grader.messages import Replay
from tests.grader.devices.virtual.snippets import finding, output

FILL = "st.shared.b32 [%my_tile], %t; bar.sync 0;"
BOTH_ORDERS = pytest.mark.parametrize("request_", [Replay(), Replay(reordered=True)], ids=["up", "down"])

# Thread 0 stores, every thread loads, and one keeps the value.
BROADCAST = f"""
    {FILL} @%first st.shared.b32 [tile], 7;
    ld.shared.b32 %a, [tile]; setp.eq.u32 %p, %t, KEEPER; selp.b32 %v, %a, 1, %p;
    bar.sync 0; ld.shared.b32 %w, [tile]; add.u32 %v, %v, %w; st.global.b32 [%my_out], %v;
"""
WIDE = f"""
    {FILL} ld.shared.v4.b32 {{%a, %w, %v, %a}}, [tile];
    @%first st.shared.b32 [tile + OFFSET], 7; st.global.b32 [%my_out], %v;
"""


def test_a_value_that_only_its_writer_keeps_is_no_race_and_may_be_loaded_after_the_barrier():
    assert output(BROADCAST.replace("KEEPER", "0"), blocks=2) == [14, *[8] * 63]


@BOTH_ORDERS
@pytest.mark.parametrize("keeper", [32, 64, 96])
def test_whichever_other_warp_keeps_it_races(request_, keeper):
    snippet = BROADCAST.replace("KEEPER", str(keeper))
    reason, message = finding(snippet, threads=128, tile_bytes=512, request=request_)

    assert (reason, "in warp" in message) == ("race", True)


@BOTH_ORDERS
def test_a_wide_load_races_only_in_the_words_that_are_used(request_):
    assert "in warp" in finding(WIDE.replace("OFFSET", "8"), request=request_)[1]
    assert output(WIDE.replace("OFFSET", "4")) == [2] * 64


@BOTH_ORDERS
def test_a_flag_that_is_only_tested_races(request_):
    snippet = f"""
        {FILL} @%first st.shared.b32 [tile + 4], 7;
        ld.shared.b32 %a, [tile + 4]; set.ne.u32.u32 %v, %a, 0; st.global.b32 [%my_out], %v;
    """

    assert "in warp" in finding(snippet, request=request_)[1]
