"""The LMSs that an admin has registered, each with a key of this site's own."""

from functools import lru_cache
from typing import Any

from joserfc.jwk import RSAKey
from pydantic import Field
from sqlalchemy import delete, exists, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.courses.errors import CourseError
from app.courses.fields import Title
from app.sso.fields import Identifier, Line, SecureUrl
from grader.frozen import Frozen
from store.lti_tables import PlatformRow
from store.sso_tables import IdentityRow

_KEY_BITS = 2048


class Registration(Frozen):
    name: Title
    issuer: Identifier
    client_id: Identifier
    deployment_ids: Line = ""
    """Separated by spaces or commas. With none, every deployment of the client is let in."""

    login_url: SecureUrl
    token_url: SecureUrl
    keys_url: SecureUrl
    audience: Line = ""
    """Of a request for an access token, if that is not `token_url`."""

    makes_instructors: bool = False

    def has_deployment(self, deployment_id: str) -> bool:
        listed = self.deployment_ids.replace(",", " ").split()
        return deployment_id in listed or not listed


class Platform(Registration):
    id: int
    private_key: str = Field(repr=False)

    @property
    def key(self) -> RSAKey:
        return _read_key(self.private_key)

    @property
    def public_key(self) -> dict[str, Any]:
        return dict(self.key.as_dict(private=False))


def new_key() -> str:
    return RSAKey.generate_key(_KEY_BITS).as_pem(private=True).decode()


@lru_cache(maxsize=32)
def _read_key(pem: str) -> RSAKey:
    key = RSAKey.import_key(pem, {"alg": "RS256", "use": "sig"})
    key.ensure_kid()
    return key


def save(session: Session, registration: Registration, private_key: str, old: Platform | None = None) -> None:
    values = registration.model_dump() | {"private_key": private_key}
    try:
        if old:
            session.execute(update(PlatformRow).filter_by(id=old.id).values(values))
        else:
            session.add(PlatformRow(**values))
            session.flush()
    except IntegrityError:
        raise CourseError("An LMS with this issuer and client ID is registered already.") from None


def move_identities(session: Session, old: Platform, issuer: str) -> None:
    """Only on an admin's word that it is the same LMS: another's subjects would open these accounts."""
    if issuer == old.issuer:
        return

    if session.scalar(select(exists().where(IdentityRow.issuer == issuer))):
        raise CourseError(
            "People have signed in with the new issuer already, so the accounts cannot be moved to it."
        )
    session.execute(update(IdentityRow).filter_by(issuer=old.issuer).values(issuer=issuer))


def remove(session: Session, platform: Platform) -> None:
    """Its courses are disconnected. Accounts keep their identities, in case it is registered again."""
    session.execute(delete(PlatformRow).filter_by(id=platform.id))


def registered(session: Session) -> list[Platform]:
    rows = session.scalars(select(PlatformRow).order_by(PlatformRow.id))
    return [Platform.model_validate(row, from_attributes=True) for row in rows]


def get(session: Session, platform_id: int) -> Platform | None:
    row = session.get(PlatformRow, platform_id)
    return Platform.model_validate(row, from_attributes=True) if row else None
