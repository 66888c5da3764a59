"""The tracks.toml of a directory of problems. docs/tracks.md describes it."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from pydantic import Field, ValidationError

from grader.frozen import Frozen
from grader.languages import Language
from grader.problems.folder import SLUG
from grader.problems.toml_faults import TOO_DEEP, line_of
from grader.source import SourceError, decode_text

TRACKS_FILE = "tracks.toml"


class Track(Frozen):
    title: str = Field(min_length=1)
    summary: str = ""
    language: Language | None = None
    """Its problems open in this language, and count only once they are solved in it."""

    problems: tuple[str, ...]
    """Slugs, in order. They need not exist."""


class TracksError(Exception):
    """A tracks.toml is broken. No fault quotes a line, which might name an unlisted problem."""

    def __init__(self, file: Path, *faults: str) -> None:
        self.file = file
        self.faults = faults
        super().__init__(f"{file}: {'; '.join(faults)}")


def load_tracks(file: Path) -> dict[str, Track]:
    """By their slugs, in the file's order. Raises `TracksError`."""
    try:
        text = decode_text(file.read_bytes())
        tables = tomllib.loads(text)
    except OSError as error:
        raise TracksError(file, str(error.strerror)) from None
    except tomllib.TOMLDecodeError as error:
        raise TracksError(file, _syntax_fault(error, text)) from None
    except (SourceError, ValueError) as error:
        raise TracksError(file, str(error)) from None
    except RecursionError:
        raise TracksError(file, TOO_DEEP) from None

    faults = []
    for slug, table in tables.items():
        for keys, message in _faults(slug, table):
            # A key that is missing here would be found in the next track.
            line = line_of(text, [slug, *(key for key in keys if key in table)])
            faults.append(f"{f'line {line}: ' if line else ''}{'.'.join([slug, *keys])}: {message}")

    if faults:
        raise TracksError(file, *faults)
    return {slug: Track.model_validate(table) for slug, table in tables.items()}


def _syntax_fault(error: tomllib.TOMLDecodeError, text: str) -> str:
    """With the character at fault, which may be invisible."""
    place = re.search(r"line (\d+), column (\d+)\)$", str(error))
    character = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    return f"{error}: {character!r}" if character else str(error)


def _faults(slug: str, table: object) -> Iterator[tuple[list[str], str]]:
    if not isinstance(table, dict):
        yield [], "each track is a table under its own name, such as [week-1]"
        return
    if not SLUG.fullmatch(slug):
        yield [], "a track's name may hold only a-z, 0-9 and single hyphens, 100 at most"

    try:
        Track.model_validate(table)
    except ValidationError as error:
        messages = {
            "extra_forbidden": f"unknown key. The keys here are {', '.join(Track.model_fields)}.",
            "tuple_type": 'it should be a list, such as ["relu", "sum"]',
        }
        for fault in error.errors():
            yield [str(fault["loc"][0])], messages.get(fault["type"], fault["msg"])
