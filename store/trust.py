"""Who may upload problems. An uploaded reference.py runs on the workers outside the sandbox."""

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from store.models import Role, UserRow
from store.upload_tables import TrustRow
from store.upsert import insert_new


def uploaders() -> Select[int]:
    """Selects their ids."""
    is_trusted = (UserRow.role == Role.INSTRUCTOR) & UserRow.id.in_(select(TrustRow.user_id))
    return select(UserRow.id).where((UserRow.role == Role.ADMIN) | is_trusted, ~UserRow.is_suspended)


def may_upload(session: Session, user_id: int | None) -> bool:
    return session.scalar(uploaders().where(UserRow.id == user_id)) is not None


def trusted(session: Session) -> dict[int, str]:
    """Their names by their ids, in the order of the names."""
    rows = session.execute(select(UserRow.id, UserRow.name).join(TrustRow).order_by(UserRow.folded_name))
    return {row.id: row.name for row in rows}


def set_trusted(session: Session, user_id: int, is_trusted: bool) -> None:
    """Only an instructor can be trusted."""
    if is_trusted:
        instructor = select(UserRow.id).where(UserRow.id == user_id, UserRow.role == Role.INSTRUCTOR)
        insert_new(session, TrustRow, ["user_id"], instructor)
    else:
        session.execute(delete(TrustRow).where(TrustRow.user_id == user_id))
