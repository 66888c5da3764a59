"""How the pages spell dates, numbers, sizes and editable values."""

import json
from datetime import datetime, timedelta

from pydantic import JsonValue

from app.courses.times import local
from store.columns import now


def ago(moment: datetime) -> str:
    minutes = int((now() - moment).total_seconds() // 60)
    if minutes < 1:
        return "just now"
    if minutes < 60:
        return f"{minutes} min ago"
    if minutes < 24 * 60:
        return f"{minutes // 60} h ago"
    return f"{moment.day} {moment:%b %Y}"


def on_clock(moment: datetime, time_zone: str, seconds: bool = False) -> str:
    """With the zone's short name, which tells the two sides of a clock change apart."""
    shown = local(moment, time_zone)
    zone = f"{shown:%Z}" if f"{shown:%Z}".isalpha() else f"UTC{shown:%Z}"
    return f"{shown:%a} {shown.day} {shown:%b %Y, %H:%M}{f':{shown:%S}' if seconds else ''} {zone}"


def clock_field(moment: datetime, time_zone: str) -> str:
    """The value of a datetime-local input."""
    return f"{local(moment, time_zone):%Y-%m-%dT%H:%M}"


def figure(number: float) -> str:
    return f"{number:,.3f}".rstrip("0").rstrip(".")


def counted(number: float, noun: str) -> str:
    return f"{figure(number)} {noun}{'' if number == 1 else 's'}"


def duration(span: timedelta) -> str:
    seconds = max(int(span.total_seconds()), 0)
    for unit, size in (("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size} {unit}"
    return f"{seconds} s"


def byte_size(count: int) -> str:
    for unit, size in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if count >= size:
            return f"{count / size:.4g} {unit}"
    return f"{count} B"


def pasteable(value: JsonValue, indent: int = 0) -> str:
    """Nested lists, one row a line, with every digit: the text reads back as the same value."""
    if isinstance(value, list):
        is_nested = any(isinstance(item, list) for item in value)
        separator = ",\n" + " " * (indent + 1) if is_nested else ", "
        return f"[{separator.join(pasteable(item, indent + 1) for item in value)}]"
    return value if isinstance(value, str) else json.dumps(value)
