"""Accounts, and the secrets that prove who someone is.

Passwords are hashed with argon2. Every other secret is 256 random bits of our own making, which nobody can
guess, so SHA-256 is enough for those and lets the database look them up.
"""

import base64
import hashlib
import hmac
import secrets
import unicodedata
from datetime import timedelta

from sqlalchemy.orm import Session

from app import passwords
from store import attempts, moderation, users
from store.columns import now
from store.database import Database
from store.models import Role
from store.users import ApiToken, NameTakenError, User

MAX_NAME_LENGTH = 64
NAME_RULE = (
    f"A name has 1 to {MAX_NAME_LENGTH} letters, digits or signs from . _ @ + - ' "
    "and starts with a letter or a digit."
)
MAX_LABEL_LENGTH = 64
MIN_PASSWORD_LENGTH = 8
MAX_PASSWORD_LENGTH = 256
RANDOM_PASSWORD_LENGTH = 16
SIGN_IN_LIFETIME = timedelta(days=30)
SETUP_LINK_LIFETIME = timedelta(days=1)


class AccountError(Exception):
    """Its message is for the person who asked."""


class Accounts:
    def __init__(self, database: Database) -> None:
        self.database = database

    def create(self, name: str, password: str | None, role: Role = Role.LEARNER) -> User:
        """An account without a password can use only API tokens."""
        password_hash = None if password is None else hash_password(password)
        with self.database.transaction() as session:
            return _add_user(session, name, role, password_hash)

    def find(self, name: str) -> User | None:
        name = name.strip()
        if not is_name(name):
            return None
        with self.database.transaction() as session:
            return users.find(session, name)

    def check_password(self, name: str, password: str) -> User:
        user = self.find(name)
        with self.database.transaction() as session:
            password_hash = users.password_hash(session, user) if user else None

        if not passwords.matches(password_hash, password) or user is None:
            raise AccountError("The name or the password is wrong.")
        return user

    def confirm_password(self, user: User, password: str) -> None:
        try:
            self.check_password(user.name, password)
        except AccountError:
            raise AccountError("The current password is wrong.") from None

    def set_password(self, user: User, password: str) -> None:
        """Signs the user out of every browser."""
        password_hash = hash_password(password)
        with self.database.transaction() as session:
            users.set_password_hash(session, user, password_hash)

    def reset_password(self, user: User, password: str) -> None:
        """Whoever had the old one loses their sign-ins, API tokens and single sign-on too."""
        password_hash = hash_password(password)
        with self.database.transaction() as session:
            if users.password_hash(session, user):
                users.revoke_identities(session, user)
            users.set_password_hash(session, user, password_hash)
            users.remove_api_tokens(session, user)
            attempts.forgive(session, user.name)

    def suspend(self, user: User) -> int:
        """Returns how many of their submissions this has cancelled."""
        with self.database.transaction() as session:
            return moderation.suspend(session, user)

    def reinstate(self, user: User) -> None:
        with self.database.transaction() as session:
            moderation.reinstate(session, user)

    def has_password(self, user: User, password: str) -> bool:
        with self.database.transaction() as session:
            password_hash = users.password_hash(session, user)
        return passwords.matches(password_hash, password)

    def new_pass(self, user: User) -> str:
        """Shows that a browser once knew the user's present password. It signs nobody in."""
        browser = new_secret()
        return f"{browser}.{self._seal(user, browser)}"

    def holder_of_pass(self, name: str, shown: str) -> str | None:
        """What tells this browser from others, if it shows a pass for the name."""
        browser, _, seal = shown.partition(".")
        user = self.find(name) if seal and shown.isascii() else None
        return browser if user and hmac.compare_digest(seal, self._seal(user, browser)) else None

    def sign_in(self, user: User, secret: str | None = None) -> str:
        """Returns the secret for the browser's cookie."""
        secret = secret or new_secret()
        with self.database.transaction() as session:
            users.add_sign_in(session, user, digest(secret), now() + SIGN_IN_LIFETIME)
        return secret

    def sign_out(self, secret: str) -> None:
        with self.database.transaction() as session:
            users.remove_sign_in(session, digest(secret))

    def signed_in_user(self, secret: str) -> User | None:
        with self.database.transaction() as session:
            return users.find_by_sign_in(session, digest(secret))

    def new_api_token(self, user: User, label: str = "", secret: str | None = None) -> str:
        label = label.strip()
        if len(label) > MAX_LABEL_LENGTH or not label.isprintable():
            raise AccountError(f"A token's label has up to {MAX_LABEL_LENGTH} printable characters.")

        token = api_token(secret or new_secret())
        with self.database.transaction() as session:
            users.add_api_token(session, user, digest(token), label)
        return token

    def api_tokens(self, user: User) -> list[ApiToken]:
        with self.database.transaction() as session:
            return users.api_tokens(session, user)

    def revoke_api_token(self, user: User, token_id: int) -> bool:
        """False if the user has no such token."""
        with self.database.transaction() as session:
            return users.remove_api_token(session, user, token_id)

    def api_token_user(self, token: str) -> User | None:
        with self.database.transaction() as session:
            return users.find_by_api_token(session, digest(token))

    def new_setup_token(self) -> str | None:
        """The token of a link that makes the first admin, or None if there is one. Voids earlier links."""
        token = new_secret()
        with self.database.transaction() as session:
            if users.has_admin(session):
                return None
            users.replace_setup_link(session, digest(token), now() + SETUP_LINK_LIFETIME)
        return token

    def is_setup_token(self, token: str) -> bool:
        with self.database.transaction() as session:
            return users.has_setup_link(session, digest(token)) and not users.has_admin(session)

    def create_first_admin(self, token: str, name: str, password: str) -> User:
        """A refused name or password leaves the link unused."""
        password_hash = hash_password(password)
        with self.database.transaction() as session:
            if not users.use_setup_link(session, digest(token)) or users.has_admin(session):
                raise AccountError("This link has been used or has expired.")
            return _add_user(session, name, Role.ADMIN, password_hash)

    def _seal(self, user: User, text: str) -> str:
        """The key is the password's hash. Its salt is random and secret, so a seal helps no guessing."""
        with self.database.transaction() as session:
            key = users.password_hash(session, user) or new_secret()
        return hmac.new(key.encode(), text.encode(), "sha256").hexdigest()


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def api_token(secret: str) -> str:
    return f"kg_{secret}"


def derived_secret(key: str, purpose: str) -> str:
    """Looks like a new one, and is as hard to guess without `key`."""
    mac = hmac.digest(key.encode(), purpose.encode(), "sha256")
    return base64.urlsafe_b64encode(mac).decode().rstrip("=")


def _add_user(session: Session, name: str, role: Role, password_hash: str | None) -> User:
    name = unicodedata.normalize("NFC", name.strip())
    if not is_name(name):
        raise AccountError(NAME_RULE)

    try:
        return users.add(session, name, role, password_hash)
    except NameTakenError:
        raise AccountError(f"The name {name} is taken.") from None


def is_name(name: str) -> bool:
    """Letters, marks and digits of any script are allowed."""
    return (
        len(name) <= MAX_NAME_LENGTH
        and name[:1].isalnum()
        and all(unicodedata.category(character)[0] in "LMN" or character in "._@+-'" for character in name)
    )


def hash_password(password: str) -> str:
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        raise AccountError(f"A password has {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH} characters.")
    return passwords.hash_of(password)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()
