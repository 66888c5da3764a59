"""A class can have thousands of learners, so its lists are searched and shown a page at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, Literal, TypeVar
from urllib.parse import urlencode

from fastapi import Depends, Query
from sqlalchemy.orm import Session

from app.courses import gradebook, members
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.members import Member
from store.course_tables import CourseRole
from store.spelling import plain

PAGE_LENGTH = 100

Row = TypeVar("Row")


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    number: int
    last: int
    matches: int


@dataclass(frozen=True)
class _View:
    search: str = ""
    order: Literal["name", "lowest", "highest"] = "name"
    page: Annotated[int, Query(ge=1, le=1_000_000)] = 1

    def query(self, page: int | None = None) -> str:
        return urlencode({"search": self.search, "order": self.order, "page": page or self.page})

    def of(
        self,
        rows: Iterable[Row],
        member: Callable[[Row], Member],
        points: Callable[[Row], float] | None = None,
    ) -> Page[Row]:
        """`rows` come in the order of their names."""
        found = [row for row in rows if self._matches(member(row))]
        if points and self.order != "name":
            found.sort(key=points, reverse=self.order == "highest")

        # The list may have shrunk since the link was drawn.
        last = max(len(found) - 1, 0) // PAGE_LENGTH + 1
        number = min(self.page, last)
        return Page(found[(number - 1) * PAGE_LENGTH : number * PAGE_LENGTH], number, last, len(found))

    def of_learners(self, session: Session, course: Course, listed: Sequence[Assignment]) -> Page[Member]:
        """Chosen before any grade is worked out, unless the order is by the total of `listed`."""
        learners = members.of_course(session, course.id, CourseRole.LEARNER)
        totals = {} if self.order == "name" else gradebook.totals(session, course, listed)
        return self.of(learners, lambda learner: learner, lambda learner: totals.get(learner.user_id, 0))

    def _matches(self, member: Member) -> bool:
        others = " ".join(member.merged.values())
        text = plain(f"{member.full_name} {member.account} {member.student_id} {others}")
        return all(word in text for word in plain(self.search).split())


View = Annotated[_View, Depends()]
