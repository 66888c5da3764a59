"""Berlin's clocks go from 02:00 to 03:00 on 2026-03-29, and from 03:00 back to 02:00 on 2026-10-25."""

from datetime import datetime

import pytest

from app.courses.errors import CourseError
from app.courses.times import days_late, instant

BERLIN = "Europe/Berlin"
at = datetime.fromisoformat


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2026-03-28T23:59", "2026-03-28T22:59Z"),
        ("2026-03-29T23:59", "2026-03-29T21:59Z"),
        ("2026-10-25T02:30+01:00", "2026-10-25T01:30Z"),
    ],
)
def test_a_time_is_read_on_the_courses_clock(written, meant):
    assert instant(at(written), BERLIN) == at(meant)


@pytest.mark.parametrize(
    ("written", "words"),
    [("2026-03-29T02:30", "skip"), ("2026-10-25T02:30", "twice"), ("0001-01-01", "year")],
)
def test_a_time_that_the_clock_does_not_show_once_is_refused(written, words):
    with pytest.raises(CourseError, match=words):
        instant(at(written), BERLIN)


@pytest.mark.parametrize(
    ("due", "submitted", "days"),
    [
        ("2026-03-10T18:00+01:00", "2026-03-10T18:00:00+01:00", 0),
        ("2026-03-10T18:00+01:00", "2026-03-10T18:00:00.000001+01:00", 1),
        ("2026-03-10T18:00+01:00", "2026-03-11T18:00:00+01:00", 1),
        ("2026-03-10T18:00+01:00", "2026-03-11T18:00:01+01:00", 2),
        ("2026-03-10T18:00+01:00", "2026-03-13T09:00+01:00", 3),
        # A day of 23 hours.
        ("2026-03-28T18:00+01:00", "2026-03-29T18:00:00+02:00", 1),
        ("2026-03-28T18:00+01:00", "2026-03-29T18:00:01+02:00", 2),
        # A day of 25 hours.
        ("2026-10-24T18:00+02:00", "2026-10-25T18:00:00+01:00", 1),
        ("2026-10-24T18:00+02:00", "2026-10-25T18:00:01+01:00", 2),
        # The clock shows an earlier time than the deadline's, and yet it is later.
        ("2026-10-25T02:30+02:00", "2026-10-25T02:10+01:00", 1),
        ("2026-10-25T02:30+01:00", "2026-10-25T02:50+02:00", 0),
    ],
)
def test_late_days_end_at_the_deadlines_hour(due, submitted, days):
    assert days_late(at(submitted), at(due), BERLIN) == days
