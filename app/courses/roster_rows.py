"""What one row of a roster says. It comes from an upload, so every cell is checked before it is kept."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from app.accounts import NAME_RULE, is_name
from app.courses.roster_header import Column, Header, as_header
from app.courses.table_file import OPEN_QUOTE, Row, quoted

MAX_FULL_NAME_LENGTH = 200
MAX_STUDENT_ID_LENGTH = 64

_NAMES = (Column.NAME, Column.FIRST_NAME, Column.LAST_NAME)
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+")
_NAMED_ADDRESS = re.compile(r"([^<>]*)<([^<>]*)>[,;]?")
_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+E\+?|E\+)\d+", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|#{2,})")
_SUMMARY = re.compile(r"((grand|overall|class) )?(totals?|average):?", re.IGNORECASE)
_LEARNER_ROLE = re.compile(r"\b(student|learner|participant|audit|teilnehmer|étudiant|estudiante)|^1?$")
_STAFF_ROLE = re.compile(
    r"teach|instructor|lecturer|professor|faculty|tutor|assistant|grader|staff|designer|observer|manager"
    r"|admin|trainer|\breader\b|\b[gu]?ta(enrollment)?\b|^[23]$"
)


@dataclass(frozen=True)
class Person:
    row: int
    account: str
    full_name: str
    student_id: str


@dataclass(frozen=True)
class PassedOver:
    reason: str
    staff_account: str = ""


@dataclass(frozen=True)
class Faulty:
    causes: tuple[str, ...]


def read_row(row: Row, header: Header, columns: Mapping[Column, int]) -> Person | PassedOver | Faulty:
    if cause := _misalignment(row, header, columns):
        return Faulty((cause,))

    cells = {column: row.cell(index) for column, index in columns.items()}
    if header.is_brightspace:
        cells = {column: cell.removeprefix("#") for column, cell in cells.items()}

    account_column = Column.LOGIN if Column.LOGIN in columns else Column.EMAIL
    name_in_address, account = _split_address(cells[account_column])
    full_name = _full_name(cells, header, columns) or name_in_address
    student_id = _whole_number(cells.get(Column.STUDENT_ID, ""))
    role = cells.get(Column.ROLE, "")

    if reason := _why_nobody(row, account, full_name, student_id):
        return PassedOver(reason)
    if _STAFF_ROLE.search(role.casefold()):
        return PassedOver("a teacher, a TA or another who is no learner", account)

    other = None if "@" in account else as_header(row)
    if other and len(other.candidates) > 1:
        if other.candidates == header.candidates:
            return PassedOver("the title or the header again")
        return Faulty(("a second header, with other columns. Put each table in a file of its own.",))

    causes = [cause for column, index in columns.items() if (cause := _damage(row, column, index))]
    if causes:
        return Faulty(tuple(causes))

    if cause := _account_fault(account, account_column, full_name or student_id or row.text.strip()):
        causes.append(cause)
    if len(full_name) > MAX_FULL_NAME_LENGTH:
        causes.append(f"the name is longer than {MAX_FULL_NAME_LENGTH} characters.")
    if len(student_id) > MAX_STUDENT_ID_LENGTH:
        causes.append(f"the student ID is longer than {MAX_STUDENT_ID_LENGTH} characters.")
    if not _LEARNER_ROLE.search(role.casefold()):
        causes.append(f'the role {quoted(role)} is not known. Write "student", "teacher" or "TA".')
    return Faulty(tuple(causes)) if causes else Person(row.number, account, full_name, student_id)


def has_address(row: Row, index: int) -> bool:
    account = _split_address(row.cell(index))[1]
    return bool(_ADDRESS.fullmatch(account)) and is_name(account)


def _misalignment(row: Row, header: Header, columns: Mapping[Column, int]) -> str | None:
    if any(_holds_rows(cell, header) for cell in row.cells):
        return OPEN_QUOTE

    advice = f"Put quotes around a cell that holds {quoted(row.delimiter)}"
    if extra := next(filter(None, map(row.cell, range(header.width, len(row.cells)))), None):
        return f"{quoted(extra)} is beyond the last heading. {advice}, or give the column a heading."

    for index in (columns[column] for column in _NAMES if column in columns):
        if _is_split_name(row, index, header, columns):
            return (
                f"{quoted(row.cell(index))} and {quoted(row.cell(index + 1))} look like one name. {advice}."
            )
    return None


def _holds_rows(cell: str, header: Header) -> bool:
    """Two stray quotes in one column, such as ditto marks, make valid CSV of the rows between them."""
    breaks = cell.count("\n")
    is_whole_rows = 0 < breaks * (header.width - 1) == cell.count(header.row.delimiter)
    return is_whole_rows and ("@" in cell or cell[0] in ("\n", header.row.delimiter))


def _is_split_name(row: Row, index: int, header: Header, columns: Mapping[Column, int]) -> bool:
    """An unquoted `Last, First` shifts the row, which still fits the header if its last cell is empty."""
    rest = row.cell(index + 1)
    if not rest or re.search(r"[\d@]", rest) or index + 1 in map(columns.get, _NAMES):
        return False

    is_student_id = columns.get(Column.STUDENT_ID) == index + 1
    is_long = len(row.cells) > len(header.row.cells)
    gap = row.delimiter + " "
    has_lone_gap = (
        row.cell(index) + gap + rest in row.text and rest + gap not in row.text and gap not in header.row.text
    )
    if has_lone_gap:
        return is_student_id or is_long or any(map(str.strip, row.cells[index + 2 :]))
    return is_student_id and is_long and rest.istitle()


def _split_address(cell: str) -> tuple[str, str]:
    """The name and the address in `Name <address>`."""
    named = _NAMED_ADDRESS.fullmatch(cell)
    name, address = named.groups() if named else ("", cell)
    address = re.sub("(?i)^mailto:", "", address.strip().removeprefix("'"))
    return name.strip(' "'), _whole_number(address)


def _whole_number(cell: str) -> str:
    """Without the apostrophe that keeps digits as text, or the `.0` that they gain as a number."""
    return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", cell.removeprefix("'").strip())


def _full_name(cells: Mapping[Column, str], header: Header, columns: Mapping[Column, int]) -> str:
    if Column.NAME not in cells:
        return f"{cells.get(Column.FIRST_NAME, '')} {cells.get(Column.LAST_NAME, '')}".strip()

    # Elsewhere a comma may as well come before "Jr.", so the name stays as it is.
    if not header.is_canvas_gradebook and header.key(columns[Column.NAME]) != "sortablename":
        return cells[Column.NAME]

    last, _, rest = cells[Column.NAME].partition(",")
    first, comma, suffix = rest.partition(",")
    return f"{first.strip()} {last.strip()}{comma}{suffix}".strip()


def _why_nobody(row: Row, account: str, full_name: str, student_id: str) -> str | None:
    # Canvas gives its test student a login of random hexadecimal digits.
    if full_name.casefold() in ("test student", "student, test") and re.match("$|[0-9a-f]{32}", account):
        return "Canvas's test student"

    # Among logins, which are mostly in lower case, "total" may be someone's.
    is_summary = _SUMMARY.fullmatch(row.cell(0)) and account in ("", row.cell(0).capitalize(), "TOTAL")
    if is_summary and "@" not in row.text:
        return "a total or an average"
    if account:
        return None
    if full_name.casefold() == "points possible":
        return "Canvas's points possible"
    return None if full_name or student_id or "@" in row.text else "no account, name or student ID"


def _damage(row: Row, column: Column, index: int) -> str | None:
    import ftfy  # As in `likeliest`.

    if not (cell := row.cell(index)):
        return None

    saved = row.cells[index][:MAX_FULL_NAME_LENGTH]
    if any(unicodedata.category(character) == "Cc" for character in cell):
        cause = "holds a control character. Type it again."
    elif "\ufffd" in cell or ftfy.fix_encoding(saved) != saved:
        cause = "is garbled, as when a file mixes encodings. Type it again and save the file as CSV UTF-8."
    elif _ROUNDED_NUMBER.fullmatch(cell.removeprefix("'")):
        cause = "was rounded by a spreadsheet. Use the original export, or format the column as text."
    elif _SPREADSHEET_ERROR.fullmatch(cell):
        cause = "is a spreadsheet's error. Put the value in its place."
    else:
        return None
    return f"the {column} {quoted(cell)} {cause}"


def _account_fault(account: str, column: Column, who: str) -> str | None:
    if not account:
        return f"{quoted(who)} has no {column}. Fill it in or remove the row."
    if column is Column.EMAIL and not _ADDRESS.fullmatch(account):
        return f"{quoted(account)} is not an email address."
    if not is_name(account):
        return f"{quoted(account)} cannot name an account. {NAME_RULE}"
    return None
