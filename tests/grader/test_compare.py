import math

import pytest
import torch

from grader.judge.compare import EXACT, absolute, within
from grader.problems.spec import Tolerance

NAN, INF = math.nan, math.inf


@pytest.mark.parametrize(
    ("got", "expected", "passes"),
    [
        (10.0, 8.0, False),
        (9.5, 8.0, True),
        (8.0, 9.75, False),
        (0.5, 0.0, True),
        (0.5625, 0.0, False),
        (NAN, 1.0, False),
        (1.0, NAN, False),
        (NAN, NAN, True),
        (INF, INF, True),
        (1e30, INF, False),
        (-INF, INF, False),
    ],
)
def test_the_allowed_error_is_atol_plus_rtol_times_expected(got, expected, passes):
    tolerance = Tolerance(atol=0.5, rtol=0.125)

    assert within(torch.tensor(got), torch.tensor(expected, dtype=torch.float64), tolerance) == passes


def test_exact_allows_no_last_bit():
    one = torch.tensor(1.0)

    assert not within(torch.nextafter(one, 2 * one), one, EXACT)


def test_atol_can_follow_the_size_of_the_output():
    tolerance = Tolerance(atol=0.01, rtol=0.5, atol_unit="rms")

    assert absolute(tolerance, torch.tensor([100.0, -700.0])) == Tolerance(atol=5, rtol=0.5)
