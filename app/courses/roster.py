"""Enrolling the people on a roster. `roster_file` reads the file."""

from collections.abc import Sequence
from enum import StrEnum

from pydantic import Field
from sqlalchemy import update
from sqlalchemy.orm import Session

from app.courses import invitations, members
from app.courses.errors import CourseError
from app.courses.invitations import Invitation
from app.courses.members import Member
from app.courses.roster_file import Person, Roster
from grader.frozen import Frozen
from store import users
from store.course_tables import CourseRole, MemberRow
from store.models import Role
from store.users import NameTakenError, User


class Action(StrEnum):
    CREATE = "create"
    ENROL = "enrol"
    UPDATE = "update"
    NOTHING = "nothing"


class Step(Frozen):
    row: int
    account: str
    full_name: str
    student_id: str
    action: Action = Field(
        description="Make an account, enrol an existing one, update a member's name and id, or do nothing."
    )


class Plan(Frozen):
    steps: tuple[Step, ...]
    notes: tuple[str, ...] = Field(description="How the file was read, and which rows were passed over.")
    not_listed: tuple[str, ...] = Field(description="The accounts of learners not in the file. They stay.")
    invitations: tuple[Invitation, ...] = Field((), description="For the new accounts. Empty in a preview.")


def preview(session: Session, course_id: int, roster: Roster) -> Plan:
    enrolled = {member.user_id: member for member in members.of_course(session, course_id)}

    steps = []
    for person in roster.people:
        user = users.find(session, person.account)
        member = enrolled.pop(user.id, None) if user else None
        action = _update_of(member, person) if member else Action.ENROL if user else Action.CREATE
        steps.append(Step(**vars(person), action=action))

    not_listed = tuple(member.account for member in enrolled.values() if member.role is CourseRole.LEARNER)
    return Plan(steps=tuple(steps), notes=roster.notes, not_listed=not_listed)


def carry_out(session: Session, course_id: int, roster: Roster) -> Plan:
    """Doing it again changes nothing, and leaves the links of the first time working."""
    plan = preview(session, course_id, roster)
    return plan.model_copy(update={"invitations": tuple(_take(session, course_id, plan.steps))})


def _update_of(member: Member, person: Person) -> Action:
    """What the file leaves empty is kept."""
    pairs = ((person.full_name, member.full_name), (person.student_id, member.student_id))
    return Action.UPDATE if any(new and new != old for new, old in pairs) else Action.NOTHING


def _take(session: Session, course_id: int, steps: Sequence[Step]) -> list[Invitation]:
    issued = []
    for step in (step for step in steps if step.action is not Action.NOTHING):
        user = _new_user(session, step) if step.action is Action.CREATE else users.find(session, step.account)
        assert user is not None

        members.enrol(session, course_id, user, CourseRole.LEARNER)
        if details := {name: value for name in ("full_name", "student_id") if (value := getattr(step, name))}:
            session.execute(update(MemberRow).filter_by(course_id=course_id, user_id=user.id).values(details))
        if step.action is Action.CREATE:
            issued.append(invitations.issue(session, course_id, user.id, user.name, step.full_name))
    return issued


def _new_user(session: Session, step: Step) -> User:
    try:
        return users.add(session, step.account, Role.LEARNER, None)
    except NameTakenError:
        raise CourseError(
            f"Someone has just made the account {step.account}. Import the file again."
        ) from None
