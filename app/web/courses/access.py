"""From the ids in an address to a course's things, for those who may have them.

Each thing is looked up inside the course that the address names. What belongs to another course is
answered like what does not exist.

| a route takes | to admit |
|---|---|
| `OwnCourse` | every member |
| `StaffedCourse` | its instructors and assistants |
| `TaughtCourse` | its instructors |
| `KeptCourse` | its instructors, also to change an archived course, which the others refuse |
"""

from typing import Annotated, NamedTuple, TypeVar

from fastapi import Depends, HTTPException, Path, Request

from app.courses import assignments, courses, members, regrades, reviews
from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.courses.members import Member
from app.courses.regrades import Regrade
from app.web.identity import Caller
from app.web.site import ThisSite
from store.submissions import Submission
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


def _course(site: ThisSite, caller: Caller, course_id: Id) -> Course:
    with site.database.transaction() as session:
        return _found(courses.find(session, course_id, caller), "You have no course with this id.")


def _own_course(request: Request, course: Annotated[Course, Depends(_course)]) -> Course:
    if request.method != "GET":
        courses.refuse_if_archived(course)
    return course


OwnCourse = Annotated[Course, Depends(_own_course)]


def _staffed_course(course: OwnCourse) -> Course:
    if not course.staff:
        raise HTTPException(403, "This is for the course's instructors and assistants.")
    return course


def _kept_course(course: Annotated[Course, Depends(_course)]) -> Course:
    if not course.teaching:
        raise HTTPException(403, "This is for the course's instructors.")
    return course


def _taught_course(course: OwnCourse) -> Course:
    return _kept_course(course)


StaffedCourse = Annotated[Course, Depends(_staffed_course)]
TaughtCourse = Annotated[Course, Depends(_taught_course)]
KeptCourse = Annotated[Course, Depends(_kept_course)]


def _assignment(site: ThisSite, course: OwnCourse, assignment_id: Id) -> Assignment:
    with site.database.transaction() as session:
        return _found(assignments.find(session, course, assignment_id), "This course has no such assignment.")


def _kept_assignment(site: ThisSite, course: KeptCourse, assignment_id: Id) -> Assignment:
    return _assignment(site, course, assignment_id)


ItsAssignment = Annotated[Assignment, Depends(_assignment)]
KeptAssignment = Annotated[Assignment, Depends(_kept_assignment)]


def _member(site: ThisSite, caller: Caller, course: OwnCourse, user_id: Id) -> Member:
    """A learner can reach only themselves."""
    with site.database.transaction() as session:
        member = members.find(session, course.id, user_id)

    may_reach = member and (member.user_id == user_id if course.staff else caller.id in member.user_ids)
    return _found(member if may_reach else None, "This course has no such member.")


def _problem(assignment: ItsAssignment, problem: str) -> str:
    return _found(problem if problem in assignment.problems else None, "This assignment has no such problem.")


class Work(NamedTuple):
    learner: Member
    submission: Submission


def _work(
    site: ThisSite, caller: Caller, course: OwnCourse, assignment: ItsAssignment, submission_id: str
) -> Work:
    """Someone who may read it for another course's sake does not reach it here."""
    submission = site.submission(submission_id, caller)
    with site.database.transaction() as session:
        learner = reviews.learner_of(session, course, assignment, submission, caller)
    return Work(_found(learner, "This assignment has no such submission."), submission)


def _regrade(site: ThisSite, _course: TaughtCourse, assignment: ItsAssignment, regrade_id: Id) -> Regrade:
    with site.database.transaction() as session:
        return _found(regrades.find(session, assignment, regrade_id), "This assignment has no such regrade.")


Staff = Annotated[User, Depends(_staff)]
ItsMember = Annotated[Member, Depends(_member)]
ItsProblem = Annotated[str, Depends(_problem)]
ItsWork = Annotated[Work, Depends(_work)]
ItsRegrade = Annotated[Regrade, Depends(_regrade)]
