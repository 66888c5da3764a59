"""The rows of a table that a spreadsheet saved as text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from grader.source import SourceError, decode_text

SAVE_AS_CSV = "In a spreadsheet, choose File, then Save As or Download, and the type CSV UTF-8."
OPEN_QUOTE = 'a quote (") is not closed in its cell, and hides the rows below. Close it or remove it.'

_DELIMITERS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\n ]?).*\n', re.IGNORECASE)

# The time to find a delimiter can grow with the cube of this.
_SAMPLE_LENGTH = 3000

# What pasting adds (soft hyphens, zero-width spaces, marks of direction), and what keeps a cell as text.
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_TEXT_FORMULA = re.compile(r'^="(.*)"$')
_FORMULA_GUARD = re.compile(r"""(?:^|(?<=[;,]))'(?=[ "]*[-=+@－＝＋＠])""")

# Normalising a run of accents takes quadratic time.
_LONGEST_CELL = 1000


class TableError(ValueError):
    """Nothing more can be read. The message is for the person who saved the file."""


@dataclass(frozen=True)
class Row:
    number: int
    cells: list[str]
    text: str
    delimiter: str

    def cell(self, index: int) -> str:
        return clean(self.cells[index]) if index < len(self.cells) else ""


def read_lines(data: bytes) -> tuple[list[str], str]:
    """And the delimiters that they may have. A first line of `sep=;`, which a spreadsheet hides, adds one."""
    try:
        text, delimiters = decode_text(data), _DELIMITERS
    except SourceError:
        raise TableError(f"The file is not text. {SAVE_AS_CSV}") from None

    if declared := _SEPARATOR_LINE.match(text):
        text, delimiters = text[declared.end() :], declared[1] + delimiters
    return io.StringIO(text + "\n").readlines(), delimiters


def likeliest(delimiters: Sequence[str], lines: list[str]) -> str:
    import clevercsv  # It would cost every web process memory, for a few files a term.

    sample = "".join(lines)[:_SAMPLE_LENGTH].replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=delimiters)
    return (dialect and dialect.delimiter) or delimiters[0]


def read_rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    """Those that hold something, numbered as in a spreadsheet."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    number, start = 1, 0
    try:
        for cells in reader:
            own, content = lines[start : reader.line_num], "".join(cells)
            if "\n" in content:
                # Within one line a stray quote hides nobody, so only these rows must be well quoted.
                list(csv.reader(own, reader.dialect, strict=True))
            if content.strip():
                yield Row(number, cells, "".join(own), delimiter)
            number, start = number + 1, reader.line_num
    except csv.Error:
        raise TableError(f"Row {number}: {OPEN_QUOTE}") from None


def clean(cell: str) -> str:
    """One line with plain spaces."""
    text = " ".join(_INVISIBLE.sub("", cell).split())[:_LONGEST_CELL]
    return unicodedata.normalize("NFC", _FORMULA_GUARD.sub("", _TEXT_FORMULA.sub(r"\1", text).strip()))


def quoted(cell: str) -> str:
    """For a message: short, and printable."""
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in cell[:50])
    return f'"{shown}…"' if len(cell) > 50 else f'"{shown}"'
