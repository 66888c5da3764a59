"""Reading a roster, however it was saved. What is ambiguous is refused, with the row and the cause."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from app.accounts import is_name
from app.courses.errors import CourseError
from app.courses.roster_header import Column, Header, choose_columns, find_delimiter, find_header
from app.courses.roster_rows import Faulty, PassedOver, Person, has_address, read_row
from app.courses.table_file import Row, TableError, clean, quoted, read_lines, read_rows
from store.users import fold

__all__ = ["MAX_FAULTS", "MAX_PEOPLE", "MAX_ROSTER_BYTES", "Person", "Roster", "RosterError", "read_roster"]

MAX_ROSTER_BYTES = 1024 * 1024
MAX_PEOPLE = 5000
MAX_FAULTS = 50

# Someone may be listed once for each section.
_MAX_ROWS = 4 * MAX_PEOPLE
_MAX_ROWS_IN_NOTE = 20


@dataclass(frozen=True)
class Roster:
    people: tuple[Person, ...]
    notes: tuple[str, ...]


class RosterError(CourseError):
    def __init__(self, *faults: str) -> None:
        more = len(faults) - MAX_FAULTS
        self.faults = (*faults[:MAX_FAULTS], f"And {more:,} more.") if more > 0 else faults
        super().__init__("\n".join(self.faults))


def read_roster(data: bytes) -> Roster:
    """Raises `RosterError`, with every fault."""
    if len(data) > MAX_ROSTER_BYTES:
        raise RosterError("The file is larger than 1 MB. Remove columns that are not needed, such as grades.")

    try:
        lines, delimiters = read_lines(data)
        rows = list(islice(read_rows(lines, find_delimiter(lines, delimiters)), _MAX_ROWS + 1))
        header = find_header(rows)
    except TableError as error:
        raise RosterError(str(error)) from None
    if len(rows) > _MAX_ROWS:
        raise RosterError(f"The file has more than {_MAX_ROWS:,} rows. The limit is {MAX_PEOPLE:,} people.")

    reading = _Reading(header)
    columns = reading.read(rows)
    if reading.faults:
        raise RosterError(*(f"Row {number}: {cause}" for number, cause in sorted(reading.faults)))

    notes = [_columns_note(header, columns), *reading.notes()]
    if not reading.people:
        raise RosterError(f"Row {header.row.number}: no learner is listed below this header.", *notes[1:])
    return Roster(tuple(reading.people.values()), tuple(notes))


class _Reading:
    """What the rows have said so far. Accounts are keyed by their folded names."""

    def __init__(self, header: Header) -> None:
        self.people: dict[str, Person] = {}
        self.faults: list[tuple[int, str]] = []
        self._header = header
        self._staff: dict[str, int] = {}
        self._passed_over: dict[str, list[int]] = {}

    def read(self, rows: Sequence[Row]) -> dict[Column, int]:
        """Returns the columns that were read."""
        body = self._body(rows)
        columns, rivalries = choose_columns(self._header, body)
        self.faults += [(self._header.row.number, cause) for cause in rivalries]

        for row in body:
            match read_row(row, self._header, columns):
                case Faulty(causes):
                    self.faults += [(row.number, cause) for cause in causes]
                case PassedOver(reason, staff_account):
                    self._pass_over(row.number, reason)
                    if is_name(staff_account):
                        self._staff[fold(staff_account)] = row.number
                case Person() as person:
                    self._add(person)

        for key in self._staff.keys() & self.people.keys():
            person = self.people[key]
            cause = (
                f"{quoted(person.account)} is a learner here but not in row {self._staff[key]}. Remove one."
            )
            self.faults.append((person.row, cause))
        return columns

    def notes(self) -> list[str]:
        notes = [f"Passed over {_rows(numbers)}: {reason}." for reason, numbers in self._passed_over.items()]

        holders: dict[str, list[int]] = {}
        for person in self.people.values():
            holders.setdefault(person.student_id, []).append(person.row)
        shared = [row for student_id, rows in holders.items() if student_id and len(rows) > 1 for row in rows]
        if shared:
            notes.append(f"Different accounts have the same student ID in {_rows(shared)}.")
        return notes

    def _body(self, rows: Sequence[Row]) -> list[Row]:
        """Without the title and the header, which a printed list repeats on every page."""
        repeatable = set()
        body = []
        for row in rows:
            content = clean("|".join(cell.strip() for cell in row.cells)).casefold().rstrip("|")

            if row.number <= self._header.row.number:
                repeatable.add(content)
                if row is not self._header.row:
                    self._check_title(row)
            elif content in repeatable:
                self._pass_over(row.number, "the title or the header again")
            else:
                body.append(row)
        return body

    def _check_title(self, row: Row) -> None:
        header = self._header
        places = [header.candidates.get(column, [0])[0] for column in (Column.LOGIN, Column.EMAIL)]

        if any(has_address(row, index) for index in places) and not row.cell(0).endswith(":"):
            # Sorting a sheet can leave its header among the people.
            cause = f"someone is listed above the header in row {header.row.number}. Move or remove the row."
            self.faults.append((row.number, cause))
        else:
            self._pass_over(row.number, "above the header")

    def _add(self, person: Person) -> None:
        first = self.people.setdefault(fold(person.account), person)
        if len(self.people) > MAX_PEOPLE:
            raise RosterError(f"Row {person.row}: the file lists more than {MAX_PEOPLE:,} people. Split it.")
        if first is person:
            return

        for label, here, there in (
            (Column.NAME, person.full_name, first.full_name),
            (Column.STUDENT_ID, person.student_id, first.student_id),
        ):
            if here and there and fold(here) != fold(there):
                cause = f"{quoted(person.account)} has the {label} {quoted(here)}, but {quoted(there)} above"
                self.faults.append((person.row, f"{cause}. It is first listed in row {first.row}."))

        self._pass_over(person.row, "already listed")
        self.people[fold(person.account)] = replace(
            first,
            full_name=first.full_name or person.full_name,
            student_id=first.student_id or person.student_id,
        )

    def _pass_over(self, number: int, reason: str) -> None:
        self._passed_over.setdefault(reason, []).append(number)


def _columns_note(header: Header, columns: Mapping[Column, int]) -> str:
    labels = {Column.LOGIN: "account", Column.EMAIL: "account"}
    used = (f"{labels.get(column, column)} from {header.heading(index)}" for column, index in columns.items())
    return f"Columns: {', '.join(used)}."


def _rows(numbers: Sequence[int]) -> str:
    listed = ", ".join(map(str, numbers[:_MAX_ROWS_IN_NOTE]))
    more = len(numbers) - _MAX_ROWS_IN_NOTE
    return f"row{'s' * (len(numbers) > 1)} {listed}" + (f" and {more:,} more" if more > 0 else "")
