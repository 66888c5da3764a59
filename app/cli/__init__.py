"""The `kernelgrade` command."""

import sys
import traceback

import typer
from sqlalchemy.exc import DBAPIError

from app.accounts import AccountError
from app.cli import database, doctor, grading, problems, server_batches, serving, submit, users
from app.cli.terminal import ExitCode, UsageError, fail
from app.logs import configure_logging
from app.settings import SettingsError
from grader.errors import GraderError
from grader.problems import UnknownProblemError
from grader.source import SourceError
from store.schema import NewerSchemaError

commands = typer.Typer(
    help="A self-hosted platform for GPU-kernel exercises.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
commands.command()(serving.serve)
commands.command()(serving.web)
commands.command()(serving.worker)
commands.command()(doctor.doctor)
commands.command()(grading.grade)
commands.command()(submit.submit)
commands.add_typer(server_batches.commands, name="batch")
commands.add_typer(database.commands, name="database")
commands.add_typer(problems.commands, name="problem")
commands.add_typer(users.commands, name="user")


def main() -> None:
    configure_logging()
    try:
        commands(prog_name="kernelgrade")
    except (AccountError, SettingsError, SourceError, UnknownProblemError, UsageError) as error:
        fail(str(error), ExitCode.WRONG_USE)
    except (GraderError, OSError) as error:
        fail(str(error), ExitCode.PLATFORM_FAILURE)
    except DBAPIError as error:
        fail(f"The database failed: {error.orig}", ExitCode.PLATFORM_FAILURE)
    except NewerSchemaError as error:
        fail(f"The database is from a newer kernelgrade. {error}", ExitCode.PLATFORM_FAILURE)
    except Exception:
        # Python would exit with 1, which a script reads as a verdict.
        traceback.print_exc()
        sys.exit(ExitCode.PLATFORM_FAILURE)
