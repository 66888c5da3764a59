"""Forms as they were sent, and why they are refused, in plain words."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import Depends, Request
from pydantic import ValidationError
from pydantic_core import ErrorDetails
from starlette.datastructures import ImmutableMultiDict

from app.courses.errors import CourseError

Fields = ImmutableMultiDict[str, str]
Place = tuple[str | int, ...]

LABELS: dict[Place, str] = {
    ("name",): "The name",
    ("time_zone",): "The time zone",
    ("title",): "The title",
    ("opens_at",): "The opening",
    ("due_at",): "The deadline",
    ("closes_at",): "The last date",
    ("max_attempts",): "The limit on attempts",
    ("points",): "The points",
    ("comment",): "The comment",
    ("text",): "The comment",
    ("line",): "The line",
    ("tasks",): "An assignment",
    ("late_percent",): "The late penalty",
    ("speed_percent",): "The share for speed",
    ("speed_ratio",): "The ratio to the model's time",
}
_COMPLAINTS = {
    "string_too_short": "is missing",
    "string_too_long": "can have up to {max_length} characters",
    "too_short": "needs at least one problem",
    "too_long": "can have up to {max_length} problems",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than_equal": "must be at most {le:,g}",
    "float_parsing": "must be a number, such as 10 or 2.5",
    "int_parsing": "must be a whole number",
    "finite_number": "must be a number, such as 10 or 2.5",
    "datetime_parsing": "must be a date and a time",
    "datetime_from_date_parsing": "must be a date and a time",
}


async def _sent(request: Request) -> Fields:
    """Left as text, so that a refused form can come back just as it was filled in."""
    form = await request.form()
    return Fields([(name, value) for name, value in form.multi_items() if isinstance(value, str)])


Sent = Annotated[Fields, Depends(_sent)]


def picked(form: Fields, *names: str) -> dict[str, str]:
    return {name: form.get(name, "") for name in names}


def reasons(error: CourseError | ValidationError, labels: Mapping[Place, str] | None = None) -> list[str]:
    """`labels` name the fields that only this form has."""
    if isinstance(error, CourseError):
        return [str(error)]

    # A list whose items are all refused is also reported as too short.
    faults = [fault for fault in error.errors() if not (fault["type"] == "too_short" and fault["input"])]
    known = {**LABELS, **(labels or {})}
    return [f"{known.get(fault['loc'], 'A value')} {_complaint(fault)}." for fault in faults]


def _complaint(fault: ErrorDetails) -> str:
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"]).removeprefix("it ")
    return _COMPLAINTS.get(fault["type"], "is not valid").format(**fault.get("ctx", {}))
