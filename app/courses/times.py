"""Times as a course's clocks show them."""

from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from app.courses.errors import CourseError

_YEARS = range(2000, 2200)


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def instant(moment: datetime, time_zone: str) -> datetime:
    """A time with no offset is read on the course's clock, which must show it exactly once."""
    if moment.year not in _YEARS:
        raise CourseError(f"The year {moment.year} is not between {_YEARS[0]} and {_YEARS[-1]}.")
    if moment.tzinfo is not None:
        return moment.astimezone(UTC)

    first, second = (moment.replace(tzinfo=ZoneInfo(time_zone), fold=fold).astimezone(UTC) for fold in (0, 1))
    if first > second:
        raise CourseError(f"The clocks in {time_zone} skip {moment:%H:%M on %Y-%m-%d}. Choose another time.")
    if first < second:
        raise CourseError(
            f"The clocks in {time_zone} show {moment:%H:%M on %Y-%m-%d} twice. Choose another time."
        )
    return first


def local(moment: datetime, time_zone: str) -> datetime:
    return moment.astimezone(ZoneInfo(time_zone))


def shifted(moment: datetime, days: int, time_zone: str, new_zone: str) -> datetime:
    """The same hour on the clock, `days` later. A skipped one moves on, and a repeated one is the first."""
    return (local(moment, time_zone) + timedelta(days)).replace(tzinfo=ZoneInfo(new_zone)).astimezone(UTC)


def days_late(submitted_at: datetime, due_at: datetime, time_zone: str) -> int:
    """Days begun since the deadline. Each ends at the deadline's hour, also across a clock change."""
    if submitted_at <= due_at:
        return 0

    due, submitted = local(due_at, time_zone), local(submitted_at, time_zone)
    days = max(1, (submitted.date() - due.date()).days)
    end_of_that_day = due + timedelta(days)
    return days + (submitted_at > end_of_that_day.astimezone(UTC))
