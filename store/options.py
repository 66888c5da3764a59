"""What admins can change while the server runs."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from store.models import OptionsRow


def is_registration_open(session: Session) -> bool:
    return session.scalars(select(OptionsRow.registration_open)).one()


def set_registration_open(session: Session, is_open: bool) -> None:
    session.execute(update(OptionsRow).values(registration_open=is_open))
