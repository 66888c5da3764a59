"""`kernelgrade database ...`"""

from contextlib import closing
from typing import Annotated

import typer

from app.cli.terminal import UsageError, say, say_table
from app.resources import database_name, open_database
from app.settings import checked_database_url, load_settings
from store.copying import TargetNotEmptyError, copy_database
from store.database import Database, sqlite_file

commands = typer.Typer(help="Upgrade the database, or move it to PostgreSQL.", no_args_is_help=True)


@commands.command()
def migrate() -> None:
    """Create the tables, or bring them up to date."""
    with closing(open_database(load_settings())) as database:
        say(f"{database_name(database)} is up to date.")


@commands.command()
def copy(target_url: Annotated[str, typer.Argument(help="An empty PostgreSQL database.")]) -> None:
    """Copy the database into another, all or nothing. Stop the web app and the workers first."""
    settings = load_settings()
    try:
        target_url = checked_database_url(target_url)
    except ValueError as error:
        raise UsageError(f"TARGET_URL: {error}") from None

    if sqlite_file(target_url):
        raise UsageError("TARGET_URL: this must be a PostgreSQL database")
    if (file := sqlite_file(settings.database)) and not file.exists():
        raise UsageError(f"There is no database at {file}.")

    with closing(open_database(settings)) as source, closing(Database(target_url)) as target:
        try:
            counts = copy_database(source, target)
        except TargetNotEmptyError as error:
            raise UsageError(f"{database_name(target)} is not empty: {error}. Nothing was copied.") from None

        say_table(["table", "rows"], [[table, f"{count:,}"] for table, count in counts.items()])
        say(f"Copied {database_name(source)} to {database_name(target)}.")
