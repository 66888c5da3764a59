"""`kernelgrade user ...`"""

import sys
from contextlib import closing
from typing import Annotated

import typer

from app.accounts import Accounts
from app.cli.terminal import UsageError, say
from app.resources import open_database
from app.settings import load_settings
from store.models import Role

commands = typer.Typer(help="Add users and make API tokens.", no_args_is_help=True)


@commands.command()
def add(
    name: str,
    role: Role = Role.LEARNER,
    password_stdin: Annotated[
        bool, typer.Option("--password-stdin", help="Read the password from standard input.")
    ] = False,
) -> None:
    """Add a user. Asks for a password at a terminal; a user without one can use only API tokens."""
    settings = load_settings()
    password = sys.stdin.readline().rstrip("\r\n") if password_stdin else _ask_for_password()

    with closing(open_database(settings)) as database:
        user = Accounts(database).create(name, password, role)

    note = (
        "" if password else f" With no password, they need an API token: kernelgrade user token {user.name}"
    )
    say(f"Added {user.name} as {user.role}.{note}")


@commands.command()
def token(name: str) -> None:
    """Print a new API token. It cannot be shown again."""
    with closing(open_database(load_settings())) as database:
        accounts = Accounts(database)
        user = accounts.find(name)
        if user is None:
            raise UsageError(f"There is no user {name!r}.")
        print(accounts.new_api_token(user))


def _ask_for_password() -> str | None:
    if not (sys.stdin and sys.stdin.isatty()):
        return None

    password: str = typer.prompt(
        "Password (empty for none)", default="", show_default=False, hide_input=True, confirmation_prompt=True
    )
    return password or None
