"""CSV files for instructors. No cell in them can become a formula."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence

from app.courses.invitations import Invitation

Row = Sequence[str | float]

# A spreadsheet that expects semicolons or tabs starts a new cell after one, whatever the quotes say.
_CELL_START = re.compile(r"(?:^|(?<=[;,\t\r\n]))(?=[\s\"]*([^\s\"]))")


def links(invitations: Iterable[Invitation], base_url: str) -> bytes:
    """For a mail merge."""
    rows = ([each.account, each.full_name, base_url.rstrip("/") + each.path] for each in invitations)
    return write_csv([["Account", "Name", "Link"], *rows])


def write_csv(rows: Iterable[Row], quote_all: bool = False) -> bytes:
    """With a byte-order mark, without which Excel does not read UTF-8."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerows(
        [_inert(cell) if isinstance(cell, str) else number(cell) for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig")


def number(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")


def _inert(text: str) -> str:
    """An apostrophe makes a cell text. Full-width signs start formulas too, in some locales."""
    if text == "-":
        return text  # Moodle's "no grade"
    return _CELL_START.sub(
        lambda start: "'" * (unicodedata.normalize("NFKC", start[1]) in ("=", "+", "-", "@")), text
    )
