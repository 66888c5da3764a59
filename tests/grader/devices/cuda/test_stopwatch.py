import pytest
import torch

from grader.devices.cuda import stopwatch
from grader.devices.cuda.cupti import tracer
from grader.devices.laps import Span
from grader.devices.protocol import DeviceError

pytestmark = pytest.mark.gpu


@pytest.fixture
def clock():
    torch.cuda.synchronize()
    clock = stopwatch.Clock(stopwatch.compile_clock())
    with clock.traced():
        yield clock


def test_each_step_gets_its_own_kernels(clock):
    values = torch.zeros(1 << 20, device="cuda")
    steps = [lambda: values.add_(1), lambda: None, lambda: values.add_(1).mul_(2)]
    steps[2]()

    course = clock.capture(steps)
    lap = clock.lap(course)

    assert course.node_counts == [1, 0, 2]
    assert [time > 0 for time in lap.steps_us] == [True, False, True]
    assert values[0] == 8


def test_a_kernel_that_moves_the_start_is_caught(clock):
    clock._stamps[:1].add_(500)

    with pytest.raises(DeviceError, match="clock"):
        clock.lap(clock.capture([lambda: clock._stamps[:1].add_(500)]))


def test_timestamps_that_claim_no_time_are_overruled(clock, monkeypatch):
    values = torch.zeros(1 << 26, device="cuda").add_(1)
    course, take = clock.capture([lambda: values.add_(1)]), tracer().take
    monkeypatch.setattr(tracer(), "take", lambda since: [Span(span.end, span.end) for span in take(since)])

    lap = clock.lap(course)

    assert lap.steps_us == (0,)
    assert lap.whole_us > 0
