"""Which accounts a roster has made for someone who has not come for theirs yet."""

from sqlalchemy import ColumnElement, exists

from store.course_tables import InvitationRow
from store.models import ApiTokenRow, Role, SubmissionRow, UserRow
from store.sso_tables import IdentityRow


def awaits_owner() -> ColumnElement[bool]:
    """Of a `UserRow`: a roster made it, and it has no way to sign in, and no role or work of its own."""
    is_blank = UserRow.password_hash.is_(None) & (UserRow.role == Role.LEARNER)
    is_used = _has(ApiTokenRow) | _has(SubmissionRow) | _has(IdentityRow, IdentityRow.is_confirmed.is_(True))
    return is_blank & (_has(InvitationRow) | _has(IdentityRow)) & ~is_used


def is_unclaimed() -> ColumnElement[bool]:
    """Of a `UserRow`: a one-time link may still hand it over, since no LMS has said whose it is."""
    return awaits_owner() & ~_has(IdentityRow)


def _has(
    table: type[InvitationRow | ApiTokenRow | SubmissionRow | IdentityRow], *conditions: ColumnElement[bool]
) -> ColumnElement[bool]:
    return exists().where(table.user_id == UserRow.id, *conditions).correlate(UserRow)
