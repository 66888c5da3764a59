"""Opens what the settings describe."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from app.settings import Settings
from grader.importing import lasting_imports
from grader.problems import Catalog
from store.database import Database, sqlite_file
from workers.broker import FOLDER_URL, Broker

if TYPE_CHECKING:
    from grader.judge import Grader

log = structlog.get_logger()


def open_database(settings: Settings) -> Database:
    """Create the database if there is none, and bring its schema up to date."""
    if file := sqlite_file(settings.database):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not file.exists():
            file.touch(mode=0o600)

    database = Database(settings.database)
    database.migrate()
    return database


def database_name(database: Database) -> str:
    """Fit to show. A URL's parameters may hold a password too."""
    url = database.engine.url
    return str(sqlite_file(str(url)) or url.set(query={}))


def open_broker(settings: Settings) -> Broker:
    if settings.broker_url == FOLDER_URL:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Broker(settings.broker_url, settings.broker_dir)


def open_catalog(settings: Settings) -> Catalog:
    catalog = Catalog(settings.problem_dirs)
    for error in catalog.broken:
        log.warning("left out a broken problem", error=str(error))
    for fault in catalog.broken_tracks:
        log.warning("left out broken tracks", error=str(fault))
    return catalog


def open_grader(settings: Settings, problem_folders: Iterable[Path] = ()) -> "Grader":
    # This loads torch, which takes seconds and which a web process must do without.
    with lasting_imports():
        from grader.judge import Grader

    return Grader(
        device=settings.device,
        hidden_paths=[*settings.hidden_paths, *problem_folders],
        unsafe_no_sandbox=settings.unsafe_no_sandbox,
        time_scale=settings.time_scale,
        cgroup=settings.cgroup,
    )
