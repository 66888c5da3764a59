import pytest

from grader.devices.laps import Span, lap_of, unsealed
from grader.devices.protocol import DeviceError

KEY = (0x9E3779B97F4A7C15, 0xD1B54A32D192ED03)


def seal_of(time):
    return (KEY[0] * time + KEY[1]) % 2**64


def test_a_sealed_start_gives_the_time_to_the_stop():
    assert unsealed(KEY, 10**18, seal_of(10**18), 10**18 + 12_000) == 12_000


@pytest.mark.parametrize(("start", "seal"), [(5000, seal_of(1000)), (5000, seal_of(1000) + 4000), (0, 0)])
def test_a_start_that_was_moved_is_refused(start, seal):
    with pytest.raises(DeviceError, match="clock"):
        unsealed(KEY, start, seal, 13_000)


@pytest.mark.parametrize(
    ("spans", "counts", "whole", "steps"),
    [
        ([(0, 800), (1000, 3000)], [1, 1], 3.0, (0.8, 2.0)),
        ([(0, 800), (1000, 3000), (3000, 3500)], [2, 0, 1], 3.5, (2.8, 0, 0.5)),
        ([(0, 2000), (500, 3000)], [1, 1], 3.0, (2.0, 1.0)),
        ([(0, 4000), (500, 3000)], [1, 1], 4.0, (4.0, 0)),
        ([(0, 1000), (1000, 2000), (2000, 4000)], [1, 1], 4.0, (1.0, 3.0)),
        ([], [], 0, ()),
    ],
    ids=[
        "a gap",
        "steps of two kernels and of none",
        "overlap",
        "inside",
        "a kernel's own launch",
        "nothing",
    ],
)
def test_the_steps_share_the_whole(spans, counts, whole, steps):
    lap = lap_of([Span(*span) for span in spans], counts, least_microseconds=0)

    assert (lap.whole_us, lap.steps_us) == (whole, steps)


@pytest.mark.parametrize("forged", [[Span(11_900, 12_000)], [Span(12_000, 0)], []])
def test_forged_timestamps_gain_nothing_on_the_bracket(forged):
    assert lap_of(forged, [1], least_microseconds=11.85).whole_us == 11.85
