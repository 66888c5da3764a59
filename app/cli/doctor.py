"""`kernelgrade doctor`: can this machine serve and grade?"""

import platform
from collections.abc import Iterator
from contextlib import closing
from importlib import metadata
from typing import Literal

import typer
from sqlalchemy.exc import DBAPIError

from app import wording
from app.cli.terminal import ExitCode, say
from app.resources import database_name, open_grader
from app.settings import Settings, load_settings
from grader.errors import GraderError
from grader.languages import Language
from grader.problems import Catalog
from store import room, schema, superuser
from store.database import Database, sqlite_file
from workers.broker import FOLDER_URL

Line = tuple[Literal["ok", "note", "FAIL"], str, str]

_STYLES = {"ok": "", "note": "yellow", "FAIL": "red"}


def doctor() -> None:
    """Check the problems, database, broker, device, sandbox and CUDA C++. Exits 3 on a failure."""
    settings = load_settings()

    failed = False
    for check in (_versions, _problems, _database, _broker, _grader):
        for mark, subject, detail in check(settings):
            say(f"{mark:<5} {subject}: {detail}".removesuffix(": "), _STYLES[mark])
            failed |= mark == "FAIL"
    raise typer.Exit(ExitCode.PLATFORM_FAILURE if failed else ExitCode.SUCCESS)


def _versions(_settings: Settings) -> Iterator[Line]:
    yield "ok", "Python", f"{platform.python_version()} on {platform.system()} {platform.release()}"
    for package in ("torch", "triton"):
        try:
            yield "ok", package, metadata.version(package)
        except metadata.PackageNotFoundError:
            yield "FAIL", package, "not installed"


def _problems(settings: Settings) -> Iterator[Line]:
    catalog = Catalog(settings.problem_dirs)
    yield "ok", "problems", f"{len(catalog.problems())} in {', '.join(map(str, catalog.directories))}"
    for error in catalog.broken:
        yield "FAIL", "problem", str(error)
    for fault in catalog.broken_tracks:
        yield "FAIL", "tracks", str(fault)

    slugs = {problem.slug for problem in catalog.problems()}
    for name, track in catalog.tracks().items():
        if missing := [slug for slug in track.problems if slug not in slugs]:
            yield "note", "tracks", f"{name} passes over these unless they are uploaded: {', '.join(missing)}"


def _database(settings: Settings) -> Iterator[Line]:
    try:
        if file := sqlite_file(settings.database):
            room.check_beside(file)

        if file and not file.exists():
            yield "ok", "database", f"{file} will be made at the first start"
        else:
            yield from _existing_database(settings)
    except DBAPIError as error:
        yield "FAIL", "database", str(error.orig)
    except (room.NoRoomError, schema.NewerSchemaError, OSError) as error:
        yield "FAIL", "database", f"{file}: {error}" if file else str(error)


def _existing_database(settings: Settings) -> Iterator[Line]:
    with closing(Database(settings.database)) as database, database.engine.connect() as connection:
        schema.refuse_newer(schema.found(connection))
        room.check(connection)
        is_superuser = superuser.is_superuser(connection)

    yield "ok", "database", database_name(database)
    if is_superuser:
        yield "note", "database role", "a superuser, where the database's owner would do"


def _broker(settings: Settings) -> Iterator[Line]:
    if settings.broker_url == FOLDER_URL:
        yield "ok", "broker", str(settings.broker_dir)
        return

    # Every command imports this module, and few need these.
    import kombu
    from kombu.exceptions import OperationalError
    from redis import RedisError

    timeouts = {"socket_connect_timeout": 5, "socket_timeout": 5}
    with kombu.Connection(settings.broker_url, transport_options=timeouts) as connection:
        name = f"Redis at {connection.host}"
        try:
            connection.ensure_connection(max_retries=0)
        except (OperationalError, RedisError, TypeError, ValueError) as error:
            yield "FAIL", "broker", f"{name}: {error}"
        else:
            yield "ok", "broker", name


def _grader(settings: Settings) -> Iterator[Line]:
    try:
        with open_grader(settings) as grader:
            device, checks = grader.device, (*grader.checks, grader.language_check(Language.CUDA))
    except (GraderError, ImportError) as error:
        yield "FAIL", "grader", str(error)
        return

    yield "ok", "device", wording.device_name(device)
    if not device.sandboxed:
        yield "FAIL", "sandbox", wording.NO_SANDBOX

    for check in checks:
        if check.passed:
            yield "ok", check.name, check.detail
        else:
            yield "FAIL" if check.required else "note", check.name, check.detail
