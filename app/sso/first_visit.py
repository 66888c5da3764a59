"""Which account an identity gets when it first signs in. The visitor chooses, among those that they can."""

from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.courses import invitations, leaving, members
from app.sso import identities
from app.sso.errors import SignInError
from app.sso.identities import Person
from store import users
from store.course_tables import AdjustmentRow, AssignmentRow, CourseRole, InvitationRow, MemberRow
from store.lti_tables import LineItemRow, ScoreRow
from store.models import UserRow
from store.users import User


class Choice(StrEnum):
    SIGNED_IN = "signed-in"
    WAITING = "waiting"
    NEW = "new"


@dataclass(frozen=True)
class Options:
    signed_in: User | None
    """The account that the browser is signed in to, if it can take the identity."""

    waiting: User | None
    """One that a roster has made for them."""

    new_name: str
    namesake: User | None
    """One that may well be theirs."""

    gets_their_grades: bool
    """Their LMS has that account's grades as theirs."""

    namesake_has_password: bool
    namesake_issuers: tuple[str, ...]


def options(session: Session, person: Person, visitor: User | None, link: str) -> Options:
    """`link` is the token of a roster's one-time link that the visitor came by, if any."""
    waiting = (
        identities.placeholder(session, person)
        or identities.addressed_to(session, person)
        or invitations.invitee(session, link)
    )
    graded = identities.graded_as(session, person)
    namesake = graded or identities.namesake(session, person)
    can_connect = visitor and identities.can_join(session, person, visitor)
    return Options(
        signed_in=visitor if can_connect else None,
        waiting=waiting if waiting and identities.can_join(session, person, waiting) else None,
        new_name=identities.free_name(session, person),
        namesake=namesake,
        gets_their_grades=graded is not None,
        namesake_has_password=bool(namesake and users.password_hash(session, namesake)),
        namesake_issuers=tuple(each.issuer for each in identities.of_user(session, namesake))
        if namesake
        else (),
    )


def settle(session: Session, person: Person, visitor: User | None, link: str, choice: Choice) -> User:
    # Another request may be claiming the same account, and a suspension must not be left behind with it.
    if waiting := options(session, person, visitor, link).waiting:
        users.lock_active(session, waiting)
    open_now, placeholder = options(session, person, visitor, link), identities.placeholder(session, person)

    if choice is Choice.SIGNED_IN and (user := open_now.signed_in):
        if placeholder:
            _replace(session, placeholder, user)
    elif choice is Choice.WAITING and (user := open_now.waiting):
        if placeholder:
            _close_other_courses(session, user)
        elif user != identities.addressed_to(session, person):
            invitations.hand_over(session, link, user)
    elif choice is Choice.NEW and open_now.waiting is None:
        user = identities.new_account(session, person)
    else:
        raise SignInError("The account has changed since you opened the page. Go back and reload it.", 409)

    identities.join(session, person, user)
    return user


def _close_other_courses(session: Session, user: User) -> None:
    """Courses that sent this name a link of their own have not taken the LMS's word for whose it is."""
    invited_to = select(InvitationRow.course_id).filter_by(user_id=user.id)
    elsewhere = update(MemberRow).where(MemberRow.user_id == user.id, MemberRow.course_id.in_(invited_to))
    session.execute(elsewhere.values(awaits_link=True))


def _replace(session: Session, placeholder: User, user: User) -> None:
    """It has no work, but an instructor may have given it extensions and grades."""
    invited_to = select(InvitationRow.course_id).filter_by(user_id=placeholder.id)
    listed = (MemberRow.user_id == placeholder.id) & MemberRow.course_id.not_in(invited_to)
    memberships = session.execute(
        select(MemberRow.course_id, MemberRow.full_name, MemberRow.student_id).where(listed)
    )

    for membership in memberships.all():
        course_id = membership.course_id
        members.enrol(session, course_id, user, CourseRole.LEARNER)
        members.fill_in(session, course_id, user.id, membership)
        leaving.pass_line_on(session, course_id, placeholder.id, user.id)

        its_assignments = select(AssignmentRow.id).filter_by(course_id=course_id)
        given = update(AdjustmentRow).filter_by(user_id=placeholder.id)
        session.execute(given.where(AdjustmentRow.assignment_id.in_(its_assignments)).values(user_id=user.id))

        # Or the LMS would keep a 0 that it was sent, if this account has no grade.
        in_its_columns = ScoreRow.line_item_id.in_(select(LineItemRow.id).filter_by(course_id=course_id))
        session.execute(delete(ScoreRow).filter_by(user_id=user.id).where(in_its_columns))
        sent = update(ScoreRow).filter_by(user_id=placeholder.id).where(in_its_columns)
        session.execute(sent.values(user_id=user.id))

    session.execute(delete(MemberRow).where(listed))
    if session.scalar(invited_to.limit(1)) is None:
        session.execute(delete(UserRow).filter_by(id=placeholder.id))
