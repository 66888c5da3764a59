"""Enrolling the people on a roster. `roster_file` reads the file."""

from collections.abc import Sequence
from enum import StrEnum

from pydantic import Field
from sqlalchemy.orm import Session

from app.courses import invitations, members
from app.courses.errors import CourseError
from app.courses.invitations import Invitation, TokenMaker, random_token
from app.courses.members import Member
from app.courses.roster_file import Person, Roster
from grader.frozen import Frozen
from store import users
from store.course_tables import CourseRole
from store.users import NameTakenError, fold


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
    gets_link: bool = Field(
        description="The account is new, or another roster made it and nobody has used it."
    )


class Plan(Frozen):
    steps: tuple[Step, ...]
    notes: tuple[str, ...] = Field(description="How the file was read, and which rows were passed over.")
    not_listed: tuple[str, ...] = Field(description="The accounts of learners not in the file. They stay.")
    invitations: tuple[Invitation, ...] = Field(
        (), description="For the steps that get one, in row order. None in a preview."
    )


def preview(session: Session, course_id: int, roster: Roster) -> Plan:
    enrolled = members.by_user_id(session, course_id)
    accounts = users.find_all(session, [person.account for person in roster.people])
    unclaimed = invitations.unclaimed(session, accounts.values())

    steps = []
    for person in roster.people:
        user = accounts.get(person.account)
        member = enrolled.get(user.id) if user else None
        action = _update_of(member, person) if member else Action.ENROL if user else Action.CREATE
        gets_link = user is None or (member is None and user.id in unclaimed)
        steps.append(Step(**vars(person), action=action, gets_link=gets_link))

    listed = {enrolled.get(user.id) for user in accounts.values()}
    absent = (member for member in dict.fromkeys(enrolled.values()) if member not in listed)
    not_listed = tuple(member.account for member in absent if member.role is CourseRole.LEARNER)
    return Plan(steps=tuple(steps), notes=roster.notes, not_listed=not_listed)


def carry_out(session: Session, course_id: int, roster: Roster, token_for: TokenMaker = random_token) -> Plan:
    """Doing it again changes nothing, and leaves the links of the first time working."""
    plan = preview(session, course_id, roster)
    new_accounts = [step.account for step in plan.steps if step.action is Action.CREATE]
    try:
        users.add_learners(session, sorted(new_accounts))
    except NameTakenError:
        raise CourseError("Someone has just made one of these accounts. Import the file again.") from None

    _enrol(session, course_id, [step for step in plan.steps if step.action is not Action.NOTHING])
    enrolled = {fold(member.account): member for member in members.of_course(session, course_id)}

    # An account that has come back merged into another needs no link.
    names = (fold(step.account) for step in plan.steps if step.gets_link)
    newcomers = [enrolled[name] for name in names if name in enrolled]
    issued = invitations.issue(session, course_id, newcomers, token_for)
    return plan.model_copy(update={"invitations": tuple(issued)})


def _update_of(member: Member, person: Person) -> Action:
    pairs = ((person.full_name, member.full_name), (person.student_id, member.student_id))
    return Action.UPDATE if any(new and new != old for new, old in pairs) else Action.NOTHING


def _enrol(session: Session, course_id: int, steps: Sequence[Step]) -> None:
    accounts = users.find_all(session, [step.account for step in steps])
    members.bring_back(session, course_id, [user.id for user in accounts.values()])
    enrolled = members.by_user_id(session, course_id)

    listed = {}
    for step in steps:
        user_id = accounts[step.account].id
        listed[enrolled[user_id].user_id if user_id in enrolled else user_id] = step
    members.enrol_listed(session, course_id, listed)
