"""The REST API of courses."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Request

from app.courses import (
    assignments,
    courses,
    insights,
    invitations,
    members,
    overrides,
    regrades,
    roster,
)
from app.courses.assignments import Assignment, AssignmentDraft
from app.courses.courses import Course, CourseDraft
from app.courses.insights import Insight
from app.courses.invitations import Invitation
from app.courses.members import Member
from app.courses.regrade_changes import Changes, changes
from app.courses.regrades import Regrade
from app.courses.roster import Plan
from app.courses.roster_file import read_roster
from app.web.courses.access import (
    ItsAssignment,
    ItsMember,
    ItsRegrade,
    OwnCourse,
    Staff,
    StaffedCourse,
    TaughtCourse,
)
from app.web.courses.downloads import CSV
from app.web.identity import Caller
from app.web.schemas import refusals
from app.web.site import ThisSite
from app.web.visible_problems import Visible
from store.course_tables import CourseRole

_COURSE = "/api/v1/courses/{course_id}"
_ASSIGNMENT = _COURSE + "/assignments/{assignment_id}"
_REGRADE = _ASSIGNMENT + "/regrades/{regrade_id}"

Text = Annotated[str, Body(embed=True, max_length=200)]

router = APIRouter(tags=["courses"], responses=refusals(400, 401, 403, 404, 409, 413, 422))


@router.get("/api/v1/courses")
def list_courses(site: ThisSite, caller: Caller) -> list[Course]:
    with site.database.transaction() as session:
        return courses.of_user(session, caller)


@router.post("/api/v1/courses", status_code=201)
def create_course(site: ThisSite, instructor: Staff, draft: CourseDraft) -> Course:
    with site.database.transaction() as session:
        return courses.create(session, instructor, draft)


@router.post("/api/v1/memberships")
def join_course(site: ThisSite, caller: Caller, code: Text) -> Course:
    with site.database.transaction() as session:
        return courses.join(session, caller, code)


@router.get(_COURSE)
def get_course(course: OwnCourse) -> Course:
    return course


@router.put(_COURSE)
def change_course(site: ThisSite, course: TaughtCourse, draft: CourseDraft) -> Course:
    with site.database.transaction() as session:
        return courses.change(session, course, draft)


@router.post(_COURSE + "/join-code")
def new_join_code(site: ThisSite, course: TaughtCourse) -> Course:
    """The old code stops working."""
    with site.database.transaction() as session:
        return course.model_copy(update={"join_code": courses.set_joining(session, course, is_open=True)})


@router.delete(_COURSE + "/join-code", status_code=204)
def end_joining(site: ThisSite, course: TaughtCourse) -> None:
    with site.database.transaction() as session:
        courses.set_joining(session, course, is_open=False)


@router.post(_COURSE + "/earlier-work", status_code=204)
def hand_in_earlier_work(site: ThisSite, caller: Caller, course: OwnCourse) -> None:
    """Lets the course count and read what the caller submitted to its assignments while not enrolled."""
    with site.database.transaction() as session:
        members.share_earlier_work(session, course.id, caller)


@router.get(_COURSE + "/members")
def list_members(site: ThisSite, course: StaffedCourse) -> list[Member]:
    with site.database.transaction() as session:
        return members.of_course(session, course.id)


@router.post(_COURSE + "/instructors", status_code=204)
def add_instructor(site: ThisSite, course: TaughtCourse, account: Text) -> None:
    user = site.accounts.find(account)
    with site.database.transaction() as session:
        members.add_staff(session, course.id, user, CourseRole.INSTRUCTOR)


@router.post(_COURSE + "/assistants", status_code=204)
def add_assistant(site: ThisSite, course: TaughtCourse, account: Text) -> None:
    """Any account can be one. A learner of this course leaves its gradebook."""
    user = site.accounts.find(account)
    with site.database.transaction() as session:
        members.add_staff(session, course.id, user, CourseRole.ASSISTANT)


@router.delete(_COURSE + "/members/{user_id}", status_code=204)
def remove_member(site: ThisSite, caller: Caller, course: TaughtCourse, member: ItsMember) -> None:
    with site.database.transaction() as session:
        members.remove(session, course.id, member, caller)


async def _body(request: Request) -> bytes:
    return await request.body()


@router.post(_COURSE + "/roster", openapi_extra={"requestBody": {"content": CSV, "required": True}})
def import_roster(
    site: ThisSite, course: TaughtCourse, file: Annotated[bytes, Depends(_body)], confirm: bool = False
) -> Plan:
    """The body is the file. Without `confirm` this is a preview, and changes nothing."""
    people = read_roster(file)
    with site.database.transaction() as session:
        return (roster.carry_out if confirm else roster.preview)(session, course.id, people)


@router.post(_COURSE + "/invitations")
def new_invitations(site: ThisSite, course: TaughtCourse) -> list[Invitation]:
    """New links for all who have not used theirs. The old ones stop working."""
    with site.database.transaction() as session:
        return invitations.reissue(session, course.id)


@router.get(_COURSE + "/assignments")
def list_assignments(site: ThisSite, course: OwnCourse) -> list[Assignment]:
    """A learner gets those that have opened."""
    with site.database.transaction() as session:
        return assignments.of_course(session, course)


@router.post(_COURSE + "/assignments", status_code=201)
def create_assignment(
    site: ThisSite, visible: Visible, course: TaughtCourse, draft: AssignmentDraft
) -> Assignment:
    with site.database.transaction() as session:
        return assignments.save(session, course, draft, visible.titles)


@router.get(_ASSIGNMENT)
def get_assignment(assignment: ItsAssignment) -> Assignment:
    return assignment


@router.put(_ASSIGNMENT)
def change_assignment(
    site: ThisSite,
    visible: Visible,
    caller: Caller,
    course: TaughtCourse,
    assignment: ItsAssignment,
    draft: AssignmentDraft,
) -> Assignment:
    with site.database.transaction() as session:
        return overrides.save_keeping_excuses(session, course, draft, visible.titles, assignment, caller)


@router.delete(_ASSIGNMENT, status_code=204)
def remove_assignment(site: ThisSite, _course: TaughtCourse, assignment: ItsAssignment) -> None:
    with site.database.transaction() as session:
        assignments.remove(session, assignment)


@router.put(_ASSIGNMENT + "/extensions/{user_id}", status_code=204)
def extend_deadline(
    site: ThisSite,
    course: StaffedCourse,
    assignment: ItsAssignment,
    learner: ItsMember,
    due_at: Annotated[datetime, Body(embed=True)],
) -> None:
    with site.database.transaction() as session:
        assignments.extend(session, course, assignment, learner, due_at)


@router.delete(_ASSIGNMENT + "/extensions/{user_id}", status_code=204)
def end_extension(
    site: ThisSite, _course: StaffedCourse, assignment: ItsAssignment, learner: ItsMember
) -> None:
    with site.database.transaction() as session:
        assignments.end_extension(session, assignment, learner)


@router.get(_ASSIGNMENT + "/insights")
def get_insights(site: ThisSite, course: StaffedCourse, assignment: ItsAssignment) -> list[Insight]:
    with site.database.transaction() as session:
        return insights.of_assignment(session, course, assignment)


@router.get(_ASSIGNMENT + "/regrades")
def list_regrades(site: ThisSite, _course: TaughtCourse, assignment: ItsAssignment) -> list[Regrade]:
    with site.database.transaction() as session:
        return regrades.of_assignment(session, assignment)


@router.post(_ASSIGNMENT + "/regrades", status_code=202)
def start_regrade(
    site: ThisSite, visible: Visible, course: TaughtCourse, assignment: ItsAssignment, problem: Text
) -> Regrade:
    current = visible.get(problem)
    with site.database.transaction() as session:
        return regrades.start(session, course, assignment, current)


@router.get(_REGRADE)
def get_regrade(
    site: ThisSite, course: TaughtCourse, assignment: ItsAssignment, regrade: ItsRegrade
) -> Changes:
    with site.database.transaction() as session:
        return changes(session, course, assignment, regrade)


@router.post(_REGRADE + "/apply", status_code=204)
def apply_regrade(
    site: ThisSite,
    caller: Caller,
    visible: Visible,
    course: TaughtCourse,
    assignment: ItsAssignment,
    regrade: ItsRegrade,
) -> None:
    current = visible.get(regrade.problem)
    with site.database.transaction() as session:
        regrades.apply(session, course, assignment, regrade, current, caller)


@router.delete(_REGRADE, status_code=204)
def discard_regrade(site: ThisSite, regrade: ItsRegrade) -> None:
    with site.database.transaction() as session:
        regrades.discard(session, regrade)
