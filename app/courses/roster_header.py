"""Finding a roster's header, and choosing the columns to read."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice

from app.courses.table_file import SAVE_AS_CSV, Row, TableError, clean, likeliest, quoted, read_rows

_MAX_TITLE_ROWS = 50
_LONGEST_HEADING = 60
_MAX_COLUMNS = 500
_MAX_RIVALS = 10
_LETTER = re.compile("[A-Za-z]")


class Column(StrEnum):
    LOGIN = "login"
    EMAIL = "email address"
    NAME = "name"
    FIRST_NAME = "first name"
    LAST_NAME = "last name"
    STUDENT_ID = "student ID"
    ROLE = "role"


# Patterns for `_key` of a heading. An earlier one wins: in Canvas's roster report, "Student ID" is Canvas's
# own number and "Student SIS ID" is the institution's.
_HEADINGS = {
    Column.LOGIN: (
        "account(name)?|(student)?username|(sis|student|user)?login(id|name)?"
        "|benutzername|anmeldename|nomdutilisateur|nombredeusuario",
        "netid",
    ),
    Column.EMAIL: (
        "(students?|learner|user|your|school|university|college|campus|institution(al)?|primary|preferred"
        r"|personal|private|home|work|alternate|alternative|secondary|other|contact)?e?mail(address|adresse|id)?\d?"
        "|emails|emailaddresses|(adressede)?courriel|adressee?mail|(direccionde)?correo(electronico)?",
    ),
    Column.NAME: (
        "(students?|learner)?fullname|(students?|learner|participant)name",
        "name|nom|nombre",
        "student|learner|participant|displayname",
        "sortablename",
    ),
    Column.FIRST_NAME: ("(student)?(first|given|fore)names?|first|vorname|prenom",),
    Column.LAST_NAME: ("(student)?(last|family|sur)name|last|nachname|nomdefamille|apellidos?",),
    Column.STUDENT_ID: (
        "(student)?sis(user)?id",
        "(student|learner)(id|idnumber|number|no|nr)|id(number|no)|sid|orgdefinedid|matriculationnumber"
        "|matrikel(nummer|nr)|idnummer|numerodidentification|numerodeid",
        "id",
    ),
    Column.ROLE: ("(course|user)?roles?|enroll?menttype|rollen?", "role1", "type1"),
}
_PATTERNS = [
    (column, rank, re.compile(pattern))
    for column, patterns in _HEADINGS.items()
    for rank, pattern in enumerate(patterns)
]


@dataclass(frozen=True)
class Header:
    row: Row
    candidates: Mapping[Column, Sequence[int]]
    width: int
    is_canvas_gradebook: bool
    is_brightspace: bool

    def heading(self, index: int) -> str:
        return quoted(self.row.cell(index))

    def key(self, index: int) -> str:
        return _key(self.row.cell(index))


def find_delimiter(lines: list[str], delimiters: str) -> str:
    """One of those that show the header best. Commas in names or in grades can make another look likelier."""
    ranks: dict[str, tuple[bool, int, int]] = {}
    for delimiter in delimiters:
        with suppress(TableError):
            for row in islice(read_rows(lines, delimiter), _MAX_TITLE_ROWS + 1):
                if header := as_header(row):
                    rank = (len(header.candidates) == 1, row.number, -len(row.cells))
                    ranks[delimiter] = min(rank, ranks.get(delimiter, rank))

    best = [delimiter for delimiter, rank in ranks.items() if rank == min(ranks.values())]
    return likeliest(best or list(delimiters), lines)


def find_header(rows: Sequence[Row]) -> Header:
    """The first row with several known headings, else with one."""
    if not rows:
        raise TableError("The file is empty.")
    if found := list(filter(None, map(as_header, rows[: _MAX_TITLE_ROWS + 1]))):
        return min(found, key=lambda each: len(each.candidates) == 1)

    raise TableError(
        f"Row {rows[0].number}: {quoted(rows[0].text.strip())} is no header, and none follows. "
        f'Put headings above the people, with "Email" or "Username" among them. {SAVE_AS_CSV}'
    )


def as_header(row: Row) -> Header | None:
    """None unless one of the cells names a column of logins or email addresses."""
    # Grades have no letters.
    cells = enumerate(row.cells[:_MAX_COLUMNS])
    keys = {index: _key(cell) for index, cell in cells if _LETTER.search(cell)}
    is_canvas_gradebook = "sisloginid" in keys.values()

    ranks: dict[Column, dict[int, list[int]]] = {}
    for index, key in keys.items():
        if not (is_canvas_gradebook and key == "id"):
            for column, rank, pattern in _PATTERNS:
                if pattern.fullmatch(key):
                    ranks.setdefault(column, {}).setdefault(rank, []).append(index)

    candidates = {column: indices[min(indices)][:_MAX_RIVALS] for column, indices in ranks.items()}
    if not candidates.keys() & {Column.LOGIN, Column.EMAIL}:
        return None

    # A title such as "Email: | teacher@example.edu".
    if len(candidates) == 1 and any(re.fullmatch(r"[^@ ]+@[^@ ]+", row.cell(index)) for index in keys):
        return None

    width = max(index for index, cell in enumerate(row.cells, 1) if cell.strip())
    is_brightspace = not {"orgdefinedid", "endoflineindicator"}.isdisjoint(keys.values())
    return Header(row, candidates, width, is_canvas_gradebook, is_brightspace)


def choose_columns(header: Header, rows: Sequence[Row]) -> tuple[dict[Column, int], list[str]]:
    """Where to read each detail, and a fault for each that two columns give differently."""
    wanted = dict(header.candidates)

    if Column.EMAIL in wanted:
        has_logins = any(row.cell(index) for row in rows for index in wanted.get(Column.LOGIN, ()))
        wanted.pop(Column.EMAIL if has_logins else Column.LOGIN, None)

    if Column.NAME in wanted:
        missing = [part for part in (Column.FIRST_NAME, Column.LAST_NAME) if part not in wanted]
        key = header.key(wanted[Column.NAME][0])
        if len(missing) == 1 and key in ("name", "nom", "nombre"):
            # Beside "Surname" or "First name", "Name" is the other half.
            wanted[missing[0]] = wanted.pop(Column.NAME)
        elif not missing and key in ("student", "learner", "participant", "sortablename"):
            del wanted[Column.NAME]
        else:
            wanted.pop(Column.FIRST_NAME, None)
            wanted.pop(Column.LAST_NAME, None)

    chosen = {}
    faults = []
    for column in (column for column in Column if column in wanted):
        chosen[column], *rivals = _different(wanted[column], rows)
        if rivals:
            first, second = (
                f"{_letters(each)} ({header.heading(each)})" for each in (chosen[column], rivals[0])
            )
            faults.append(f"columns {first} and {second} could both be the {column}. Remove or rename one.")
    return chosen, faults


def _different(indices: Sequence[int], rows: Sequence[Row]) -> list[int]:
    """An empty column, or a copy of another, is no rival."""
    if len(indices) == 1:
        return list(indices)

    contents: dict[tuple[str, ...], int] = {}
    for index in indices:
        contents.setdefault(tuple(row.cell(index).casefold() for row in rows), index)
    return [index for cells, index in contents.items() if any(cells)] or [indices[0]]


def _key(heading: str) -> str:
    """Only its letters and digits, in lower case and without accents. Empty for what is no heading."""
    heading = clean(heading)
    if len(heading) > _LONGEST_HEADING or re.search("[@,;]", heading):
        return ""

    heading = re.sub(r"\((?:required|optional|s)\)", "", heading.casefold()).replace("#", "number")
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", heading)))


def _letters(index: int) -> str:
    """As a spreadsheet names a column."""
    before, last = divmod(index, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
