"""Settings, from KERNELGRADE_* variables and from a `.env` file in the working directory."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, DirectoryPath, Field, IPvAnyNetwork, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from app.limits import Limits
from app.sso.settings import SignInSettings
from grader.problems import BUILT_IN_PROBLEMS
from store import shelf
from store.database import sqlite_file, sqlite_files
from workers.broker import FOLDER_URL

_PREFIX = "KERNELGRADE_"
_ENV_FILE = Path(".env")
_ENCODE_SIGNS = "percent-encode any @ / ? # or ; in its password"

AbsolutePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


class SettingsError(Exception):
    pass


class Settings(BaseSettings, Limits, SignInSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX,
        env_file=_ENV_FILE,
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
    )

    data_dir: AbsolutePath = Path("data")
    database_url: str | None = Field(None, repr=False)
    broker_url: str = Field(FOLDER_URL, repr=False)
    trusted_proxies: Annotated[tuple[IPvAnyNetwork, ...], NoDecode] = ()
    problem_dirs: Annotated[tuple[AbsolutePath, ...], NoDecode] = ()
    device: Literal["auto", "cpu", "gpu"] = "auto"
    time_scale: float = Field(1.0, gt=0, allow_inf_nan=False)
    concurrency: int | None = Field(None, ge=1, le=64)
    cgroup: DirectoryPath | None = None
    unsafe_no_sandbox: bool = False
    log_format: Literal["console", "json"] = "console"
    metrics_token: str | None = Field(None, min_length=16, pattern="^[!-~]+$", repr=False)

    @property
    def database(self) -> str:
        """The database's URL, with the default filled in."""
        default = URL.create("sqlite", database=str(self.data_dir / "kernelgrade.db"))
        return self.database_url or default.render_as_string()

    @property
    def broker_dir(self) -> Path:
        return self.data_dir / "broker"

    @property
    def hidden_paths(self) -> list[Path]:
        """What a submission must never read."""
        problems = [BUILT_IN_PROBLEMS, *self.problem_dirs, shelf.DIRECTORY]
        paths = [self.data_dir, self.broker_dir, _ENV_FILE.resolve(), *problems]
        if file := sqlite_file(self.database):
            paths += sqlite_files(file)
        return paths

    @field_validator("problem_dirs", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return tuple(filter(None, value.split(os.pathsep))) if isinstance(value, str) else value

    @field_validator("problem_dirs")
    @classmethod
    def _check_folders(cls, folders: tuple[Path, ...]) -> tuple[Path, ...]:
        for folder in folders:
            if not folder.is_dir():
                raise ValueError(f"{folder} is not a folder")
        return folders

    @field_validator("database_url")
    @classmethod
    def _check_database_url(cls, url: str | None) -> str | None:
        return None if url is None else checked_database_url(url)

    @field_validator("broker_url")
    @classmethod
    def _check_broker_url(cls, url: str) -> str:
        if url != FOLDER_URL and not _is_redis_url(url):
            raise ValueError(f"use {FOLDER_URL} or redis://:PASSWORD@HOST:PORT/NUMBER, and {_ENCODE_SIGNS}")
        return url

    @field_validator("trusted_proxies", mode="before")
    @classmethod
    def _split_addresses(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value


def checked_database_url(url: str) -> str:
    """The URL as SQLAlchemy spells it. Raises a `ValueError` that quotes no part of it."""
    url = re.sub(r"^postgres://", "postgresql://", url)
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        raise ValueError("this is not a database URL") from None

    if parsed.drivername in ("postgresql", "postgresql+psycopg"):
        # The rest of the password would be taken for the host, which errors name.
        if url.count("@") > 1:
            raise ValueError(_ENCODE_SIGNS)
    elif parsed.drivername not in ("sqlite", "sqlite+pysqlite") or parsed.database in (None, "", ":memory:"):
        raise ValueError("use sqlite:///FILE or postgresql://USER:PASSWORD@HOST:PORT/DATABASE")
    return url


def _is_redis_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_address = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False

    # Celery splits a URL at ";". An @ after the host means that a sign in the password has cut it short.
    is_whole = ";" not in url and "@" not in parts.query + parts.fragment
    has_number = re.fullmatch(r"/?[0-9]*", parts.path) is not None
    return url.startswith(("redis://", "rediss://")) and has_address and is_whole and has_number


def load_settings(*, unsafe_no_sandbox: bool = False) -> Settings:
    """Raise `SettingsError` naming each bad variable, but not its value, which may hold a password."""
    try:
        return Settings(unsafe_no_sandbox=True) if unsafe_no_sandbox else Settings()
    except ValidationError as error:
        faults = (
            f"{_PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
        )
        raise SettingsError("\n".join(faults)) from None
