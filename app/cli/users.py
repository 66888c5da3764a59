"""`kernelgrade user ...`"""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated

import typer

from app.accounts import RANDOM_PASSWORD_LENGTH, Accounts, new_secret
from app.cli.terminal import UsageError, say
from app.resources import open_database
from app.settings import load_settings
from store.models import Role
from store.users import User

PasswordStdin = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password from standard input.")
]

commands = typer.Typer(
    help="Add, suspend and remove users, and give them passwords and API tokens.", no_args_is_help=True
)


@commands.command()
def add(
    name: str,
    role: Role = Role.LEARNER,
    password_stdin: PasswordStdin = False,
) -> None:
    """Add a user. Asks for a password at a terminal; a user without one can use only API tokens."""
    settings = load_settings()
    password = _read_password(password_stdin, if_empty="none")

    with closing(open_database(settings)) as database:
        user = Accounts(database).create(name, password, role)

    note = (
        "" if password else f" With no password, they need an API token: kernelgrade user token {user.name}"
    )
    say(f"Added {user.name} as {user.role}.{note}")


@commands.command()
def token(name: str) -> None:
    """Print a new API token. It cannot be shown again."""
    with _account(name) as (accounts, user):
        print(accounts.new_api_token(user))


@commands.command()
def password(name: str, password_stdin: PasswordStdin = False) -> None:
    """Set a password, and end the user's sign-ins and API tokens. If none is given, prints a random one."""
    if not load_settings().passwords:
        raise UsageError("Passwords are off. Set KERNELGRADE_PASSWORDS=true first, and restart the site.")

    with _account(name) as (accounts, user):
        given = _read_password(password_stdin, if_empty="a random one")
        chosen = new_secret()[:RANDOM_PASSWORD_LENGTH] if given is None else given
        accounts.reset_password(user, chosen)

    note = " The account is still suspended." if user.is_suspended else ""
    say(f"Set the password of {user.name}. Their sign-ins and API tokens have ended.{note}", stderr=True)
    if given is None:
        print(chosen)


@commands.command()
def suspend(
    name: str, lift: Annotated[bool, typer.Option("--lift", help="End the suspension.")] = False
) -> None:
    """Keep a user out, and cancel their submissions that have no verdict yet."""
    with _account(name) as (accounts, user):
        if lift:
            accounts.reinstate(user)
            say(f"{user.name} can sign in and use their API tokens.")
        else:
            say(f"Suspended {user.name}, and cancelled {accounts.suspend(user)} of their submissions.")


@commands.command()
def remove(name: str, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False) -> None:
    """Remove a user with their submissions, drafts and grades. This cannot be undone."""
    from app.courses import leaving

    with _account(name) as (accounts, user):
        question = f"Remove {user.name} with all their submissions, drafts and grades?"
        if not (yes or (_is_at_terminal() and typer.confirm(question))):
            raise UsageError("Nothing was removed. It cannot be undone, so confirm it, or add --yes.")
        leaving.remove_account(accounts.database, user)
    say(f"Removed {user.name}.")


@contextmanager
def _account(name: str) -> Iterator[tuple[Accounts, User]]:
    with closing(open_database(load_settings())) as database:
        accounts = Accounts(database)
        user = accounts.find(name)
        if user is None:
            raise UsageError(f"There is no user {name!r}.")
        yield accounts, user


def _is_at_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def _read_password(from_stdin: bool, if_empty: str) -> str | None:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if not _is_at_terminal():
        return None

    typed: str = typer.prompt(
        f"Password (empty for {if_empty})",
        default="",
        show_default=False,
        hide_input=True,
        confirmation_prompt=True,
    )
    return typed or None
