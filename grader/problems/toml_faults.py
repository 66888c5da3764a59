"""Say what is wrong in a problem.toml, and on which line."""

import difflib
import re
import tomllib
from collections.abc import Sequence

from pydantic import BaseModel, ValidationError

from grader.problems.spec import (
    Example,
    KernelBench,
    Limits,
    Needs,
    Rules,
    ScalarArgument,
    Spec,
    TensorArgument,
    Tolerance,
)

Location = Sequence[str | int]

MAX_DEPTH = 32
TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep"
TOO_LARGE = "an integer does not fit in 64 bits"

_TABLES: dict[str | int, type[BaseModel]] = {
    "arguments": TensorArgument,
    "examples": Example,
    "kernelbench": KernelBench,
    "limits": Limits,
    "needs": Needs,
    "rules": Rules,
    "tolerance": Tolerance,
}


def syntax_fault(error: tomllib.TOMLDecodeError, text: str) -> str:
    """Quote the line at fault, with its invisible characters spelled out."""
    place = re.search(r"\(at line (\d+), column \d+\)$", str(error))
    if place is None:
        return f"problem.toml: {error}"

    line = text.split("\n")[int(place[1]) - 1]
    return f"problem.toml: {error}: {line[:120]!r}"


def excess_fault(value: object, text: str, location: Location = ()) -> str | None:
    """What tomllib reads, and the code that shows or grades a problem could not hold."""
    if len(location) > MAX_DEPTH:
        return placed(TOO_DEEP, text, location[:3])
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return placed(TOO_LARGE, text, location)

    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    faults = (excess_fault(child, text, (*location, key)) for key, child in children)
    return next(filter(None, faults), None)


def schema_faults(error: ValidationError, text: str) -> list[str]:
    faults = []
    for fault in error.errors():
        location, message = fault["loc"], fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            message = f"unknown key.{_suggestion(location)}"
        # pydantic puts an argument's role after its number, and an example may have a key like that.
        keys = (*location[:2], *location[3:]) if location[:1] == ("arguments",) else location
        faults.append(placed(message, text, keys))
    return faults


def line_of(text: str, location: Location) -> int | None:
    """The line of the deepest part of `location` that can be found. tomllib keeps no positions."""
    text = re.sub(r"(?m)^[ \t]*#.*$", "", text)
    position, table = None, ""
    for part in location:
        if isinstance(part, str):
            table = part
            pattern, skipped = rf"(?m)(?<![\w\"]){re.escape(part)}\b(?=[ \t]*(=|\]\]?[ \t]*$|\.\w))", 0
        elif f"[[{table}]]" in text:
            pattern, skipped = rf"{re.escape(table)}\]\]", part
        else:
            pattern, skipped = r"\{", part

        matches = list(re.compile(pattern).finditer(text, position or 0))
        if len(matches) > skipped:
            position = matches[skipped].start()
    return None if position is None else text.count("\n", 0, position) + 1


def placed(message: str, text: str, location: Location) -> str:
    line = line_of(text, location)
    parts = ["problem.toml", f"line {line}" if line else "", ".".join(map(str, location)), message]
    return ": ".join(filter(None, parts))


def _suggestion(location: Location) -> str:
    table = Spec if len(location) == 1 else ScalarArgument if "scalar" in location else _TABLES[location[0]]
    nearest = difflib.get_close_matches(str(location[-1]).lower(), list(table.model_fields), n=1)
    if nearest:
        return f" Did you mean {nearest[0]!r}?"
    if len(location) > 1 and location[-1] in Spec.model_fields:
        return " It belongs above the first [table]."
    return f" The keys here are {', '.join(table.model_fields)}."
