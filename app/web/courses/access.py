"""From the ids in an address to a course's things, for those who may have them.

Each thing is looked up inside the course that the address names. What belongs to another course is
answered like what does not exist.
"""

from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Path

from app.courses import assignments, courses, members, regrades
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.members import Member
from app.courses.regrades import Regrade
from app.web.identity import Caller
from app.web.site import ThisSite
from store.users import User

Id = Annotated[int, Path(ge=1, lt=2**31)]
Thing = TypeVar("Thing")


def _found(thing: Thing | None, refusal: str) -> Thing:
    if thing is None:
        raise HTTPException(404, refusal)
    return thing


def _staff(caller: Caller) -> User:
    if not caller.is_staff:
        raise HTTPException(403, "Only instructors and admins can make a course.")
    return caller


def _own_course(site: ThisSite, caller: Caller, course_id: Id) -> Course:
    with site.database.transaction() as session:
        return _found(courses.find(session, course_id, caller), "You have no course with this id.")


OwnCourse = Annotated[Course, Depends(_own_course)]


def _taught_course(course: OwnCourse) -> Course:
    if not course.teaching:
        raise HTTPException(403, "This is for the course's instructors.")
    return course


TaughtCourse = Annotated[Course, Depends(_taught_course)]


def _assignment(site: ThisSite, course: OwnCourse, assignment_id: Id) -> Assignment:
    with site.database.transaction() as session:
        return _found(assignments.find(session, course, assignment_id), "This course has no such assignment.")


ItsAssignment = Annotated[Assignment, Depends(_assignment)]


def _member(site: ThisSite, caller: Caller, course: OwnCourse, user_id: Id) -> Member:
    """A learner can reach only themselves."""
    with site.database.transaction() as session:
        member = (
            members.find(session, course.id, user_id) if course.teaching or user_id == caller.id else None
        )
    return _found(member, "This course has no such member.")


def _regrade(site: ThisSite, _course: TaughtCourse, assignment: ItsAssignment, regrade_id: Id) -> Regrade:
    with site.database.transaction() as session:
        return _found(regrades.find(session, assignment, regrade_id), "This assignment has no such regrade.")


Staff = Annotated[User, Depends(_staff)]
ItsMember = Annotated[Member, Depends(_member)]
ItsRegrade = Annotated[Regrade, Depends(_regrade)]
