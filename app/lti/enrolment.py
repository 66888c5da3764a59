"""Who is in a connected course: each person who launches it, and the learners on the LMS's roster."""

from collections.abc import Sequence
from contextlib import closing

from pydantic import Field
from sqlalchemy import delete, insert, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.courses import courses, members
from app.courses.courses import Course
from app.courses.errors import CourseError
from app.courses.roster_file import MAX_PEOPLE
from app.lti import connections
from app.lti.connections import Connection
from app.lti.messages import Launch, course_role
from app.lti.platforms import Platform
from app.lti.services import ROSTER_SCOPE, Services
from app.sso import identities
from app.sso.errors import SignInError
from app.sso.identities import Person
from grader.frozen import Frozen
from store import users
from store.course_tables import CourseRole, InvitationRow, MemberRow
from store.models import Role, UserRow
from store.sso_tables import IdentityRow
from store.unclaimed import is_unclaimed
from store.users import NameTakenError, User, fold


class RosterNews(Frozen):
    listed: int = Field(description="The active learners in the LMS's course.")
    enrolled: int = Field(description="Those of them who were not in the course.")
    unconfirmed: int = Field(
        description="Those whose address is the name of someone's account. They join when they first launch."
    )
    not_listed: int = Field(description="The course's other learners. They stay.")


def with_role(session: Session, platform: Platform, launch: Launch, user: User) -> User:
    """The user, with the role on this site that their role in the LMS's course needs."""
    if launch.role is not CourseRole.INSTRUCTOR or user.is_staff:
        return user
    if not platform.makes_instructors:
        raise SignInError(f"Ask an admin of this site to give the account {user.name} the role Instructor.")

    users.set_role(session, user, Role.INSTRUCTOR)
    return User(user.id, user.name, Role.INSTRUCTOR)


def enter(session: Session, course_id: int, platform: Platform, launch: Launch, user: User) -> Course:
    if launch.role and not courses.whole(session, course_id).archived_at:
        person = launch.person(platform)
        members.enrol(session, course_id, user, launch.role)
        members.confirm(session, course_id, user)
        members.fill_in(session, course_id, user.id, person)

    course = courses.find(session, course_id, user)
    if course is None:
        raise SignInError("This course is archived, so it takes no new members.")

    connections.learn_from(session, course_id, launch)
    return course


def fetch_roster(connection: Connection) -> list[Person]:
    """All of its pages, or nothing. It may take a while, so hold no transaction."""
    platform = connection.platform
    if connection.roster_url is None:
        raise CourseError(f"{platform.name} has not offered its roster. Its admin can allow that.")

    with closing(Services(platform, ROSTER_SCOPE)) as services:
        listed = services.roster(connection.roster_url)

    learners = {
        each.user_id: each.person_at(platform, each.user_id, each.lis_person_sourcedid)
        for each in listed
        if each.status.lower() in ("active", "") and course_role(each.roles) is CourseRole.LEARNER
    }
    if len(learners) > MAX_PEOPLE:
        raise CourseError(f"A roster can have up to {MAX_PEOPLE:,} learners.")
    return list(learners.values())


def enrol_roster(session: Session, course_id: int, people: Sequence[Person]) -> RosterNews:
    """Doing it again changes nothing."""
    try:
        recognise(session, course_id, people)
        _set_accounts_aside(session, people)
    except (NameTakenError, IntegrityError):
        raise CourseError("Someone has just made one of these accounts. Read the roster again.") from None

    before = members.by_user_id(session, course_id)
    known = _user_ids(session, people)
    listed = {known[person.subject]: person for person in people if person.subject in known}
    members.bring_back(session, course_id, listed)
    members.enrol_listed(session, course_id, listed)

    others = {member for member in before.values() if listed.keys().isdisjoint(member.user_ids)}
    return RosterNews(
        listed=len(people),
        enrolled=len(listed.keys() - before.keys()),
        unconfirmed=len(people) - len(listed),
        not_listed=sum(member.role is CourseRole.LEARNER for member in others),
    )


def recognise(session: Session, course_id: int, people: Sequence[Person]) -> None:
    """Gives them the unused accounts that this course's roster file made under their addresses.

    That is no more than the course's instructors could do by sending them those accounts' links.
    """
    strangers = _strangers(session, people)
    by_name = {fold(name): person for person in strangers for name in person.account_names[:1]}
    unused = select(UserRow.id, UserRow.folded_name).join(MemberRow).filter_by(course_id=course_id)
    found = session.execute(unused.where(UserRow.folded_name.in_(by_name), is_unclaimed())).all()

    if found:
        _name_owners(session, {row.id: by_name[row.folded_name] for row in found})
        links = delete(InvitationRow).filter_by(course_id=course_id)
        session.execute(links.where(InvitationRow.user_id.in_([row.id for row in found])))


def _set_accounts_aside(session: Session, people: Sequence[Person]) -> None:
    """Whoever may have an account already gets none, so that they do not appear twice."""
    strangers = _strangers(session, people)
    existing = users.find_all(session, [name for person in strangers for name in person.account_names])
    taken = {fold(name) for name in existing}

    newcomers: dict[str, Person] = {}
    reserved: set[str] = set()
    for person in strangers:
        if taken.isdisjoint(map(fold, person.account_names)):
            name = identities.free_name(session, person, reserved)
            newcomers[name] = person
            reserved.add(fold(name))

    users.add_learners(session, sorted(newcomers))
    accounts = users.find_all(session, newcomers)
    _name_owners(session, {accounts[name].id: person for name, person in newcomers.items()})


def _name_owners(session: Session, people: dict[int, Person]) -> None:
    rows = [
        person.model_dump(include={"issuer", "subject", "provider"})
        | {"user_id": user_id, "is_confirmed": False}
        for user_id, person in people.items()
    ]
    if rows:
        session.execute(insert(IdentityRow), rows)


def _strangers(session: Session, people: Sequence[Person]) -> list[Person]:
    known = _user_ids(session, people)
    return [person for person in people if person.subject not in known]


def _user_ids(session: Session, people: Sequence[Person]) -> dict[str, int]:
    """By subject. The people have one issuer."""
    known = select(IdentityRow.subject, IdentityRow.user_id).where(
        IdentityRow.issuer.in_({person.issuer for person in people}),
        IdentityRow.subject.in_([person.subject for person in people]),
    )
    return {row.subject: row.user_id for row in session.execute(known)}
