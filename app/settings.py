"""Settings, from KERNELGRADE_* variables and from a `.env` file in the working directory."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, DirectoryPath, Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from app.limits import Limits
from grader.problems import BUILT_IN_PROBLEMS
from store.database import sqlite_file

_PREFIX = "KERNELGRADE_"
_ENV_FILE = Path(".env")

AbsolutePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


class SettingsError(Exception):
    pass


class Settings(BaseSettings, Limits):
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
    broker_url: str = Field("filesystem://", repr=False)
    problem_dirs: Annotated[tuple[AbsolutePath, ...], NoDecode] = ()
    device: Literal["auto", "cpu", "gpu"] = "auto"
    time_scale: float = Field(1.0, gt=0, allow_inf_nan=False)
    cgroup: DirectoryPath | None = None
    unsafe_no_sandbox: bool = False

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
        paths = [self.data_dir, self.broker_dir, _ENV_FILE.resolve(), BUILT_IN_PROBLEMS, *self.problem_dirs]
        if file := sqlite_file(self.database):
            paths += [Path(f"{file}{suffix}") for suffix in ("", "-wal", "-shm", "-journal")]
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
        if url is None:
            return None

        try:
            parsed = make_url(url)
        except ArgumentError:
            raise ValueError("this is not a database URL") from None

        is_sqlite_file = parsed.get_backend_name() == "sqlite" and parsed.database not in (
            None,
            "",
            ":memory:",
        )
        if not is_sqlite_file and parsed.get_backend_name() != "postgresql":
            raise ValueError("the URL must name an SQLite file or a PostgreSQL database")
        return url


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
