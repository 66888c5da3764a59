"""Writing to a terminal, and exit codes. Text from a submission or a problem is shown, never obeyed."""

import re
import sys
from enum import IntEnum
from typing import Annotated, NoReturn

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

# Control characters but tab and newline, the marks that reorder text, and lone surrogates.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

UnsafeNoSandbox = Annotated[
    bool,
    typer.Option("--unsafe-no-sandbox", help="Run submissions unconfined. Only for code that you trust."),
]


class ExitCode(IntEnum):
    SUCCESS = 0
    NOT_ACCEPTED = 1
    WRONG_USE = 2
    PLATFORM_FAILURE = 3


class UsageError(Exception):
    pass


def plain(text: str, style: str = "") -> Text:
    """Rich reads no markup in a `Text`, and escape codes are spelled out."""
    return Text(_UNPRINTABLE.sub(lambda match: ascii(match.group())[1:-1], text), style)


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    """Lines are never broken, so that a link can be copied."""
    _console(stderr).print(plain(text, style), soft_wrap=True)


def say_table(headings: list[str], rows: list[list[str]]) -> None:
    table = Table(box=None, pad_edge=False, show_header=any(headings))
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    _console().print(table)


def fail(message: str, code: ExitCode) -> NoReturn:
    say(message, "red", stderr=True)
    sys.exit(code)


def _console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    # Rich would fold a table at 80 columns in a pipe.
    return Console(file=stream, width=None if stream.isatty() else 200)
