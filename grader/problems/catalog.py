"""All the problems of an installation."""

import copy
import difflib
import os
import threading
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from grader.problems.folder import LOADED_FILES, SLUG, Problem, ProblemError, load_problem
from grader.problems.tracks import TRACKS_FILE, Track, TracksError, load_tracks

BUILT_IN_PROBLEMS = Path(__file__).resolve().parents[2] / "problems"

Stamp = tuple[tuple[int, int, int] | None, ...]


class _Read(NamedTuple):
    files: tuple[str, ...]
    stamp: Stamp
    entry: Problem | ProblemError


class UnknownProblemError(LookupError):
    def __init__(self, slug: str, known: Iterable[str]) -> None:
        slug = slug[:100]
        nearest = difflib.get_close_matches(slug, list(known), n=1, cutoff=0.5)
        suggestion = f" Did you mean {nearest[0]!r}?" if nearest else ""
        super().__init__(f"There is no problem {slug!r}.{suggestion}")


class Catalog:
    """The built-in problems and those in `extra_directories`, as they are on disk at each call.

    A broken folder leaves the others working. Of two folders with one name, the earlier directory's counts.
    An upload comes before both, so a folder that appears later does not replace a course's problem.
    """

    def __init__(self, extra_directories: Iterable[Path] = ()) -> None:
        self.directories = (BUILT_IN_PROBLEMS, *extra_directories)
        self._read: dict[str, _Read] = {}
        self._reading = threading.Lock()
        self._uploaded: dict[str, Problem | ProblemError] = {}
        self.earlier: tuple[Problem, ...] = ()
        """Uploads that have been replaced or withdrawn. They are found only by their versions."""

    def with_uploads(self, live: Iterable[Problem | ProblemError], earlier: Iterable[Problem]) -> Self:
        """A view that shares with this one what either has read."""
        view = copy.copy(self)
        view._uploaded = {entry.folder.name: entry for entry in live}
        view.earlier = tuple(earlier)
        return view

    def problems(self) -> list[Problem]:
        """In the order of the learning path."""
        problems = [entry for entry in self._scan() if isinstance(entry, Problem)]
        return sorted(problems, key=lambda problem: (problem.spec.order, problem.slug))

    @property
    def broken(self) -> list[ProblemError]:
        return [entry for entry in self._scan() if isinstance(entry, ProblemError)]

    def tracks(self) -> dict[str, Track]:
        """By their slugs, with the built-in ones last. Of two with one slug, the first counts."""
        tracks: dict[str, Track] = {}
        for entry in self._scan_tracks():
            if not isinstance(entry, TracksError):
                tracks |= {slug: track for slug, track in entry.items() if slug not in tracks}
        return tracks

    @property
    def broken_tracks(self) -> list[TracksError]:
        return [entry for entry in self._scan_tracks() if isinstance(entry, TracksError)]

    def is_folder(self, slug: str) -> bool:
        """Whether the slug is a folder's, broken or not, and no upload's."""
        return slug not in self._uploaded and bool(self._scan(slug))

    def get(self, slug: str, version: str | None = None) -> Problem:
        """The current version, unless `version` is among the earlier ones."""
        for problem in self.earlier:
            if (problem.slug, problem.version) == (slug, version):
                return problem

        for entry in self._scan(slug) if SLUG.fullmatch(slug) else ():
            if isinstance(entry, Problem):
                return entry
        raise UnknownProblemError(slug, (problem.slug for problem in self.problems()))

    def _scan(self, slug: str | None = None) -> list[Problem | ProblemError]:
        entries = [entry for name, entry in self._uploaded.items() if slug in (None, name)]
        taken = set(self._uploaded)
        for directory in self.directories:
            for folder in _problem_folders(directory, slug):
                entry = self._load(folder)
                if isinstance(entry, Problem) and entry.slug in taken:
                    entry = ProblemError(Path(folder), ["another problem already has this name"])
                elif isinstance(entry, Problem):
                    taken.add(entry.slug)
                entries.append(entry)
        return entries

    def _scan_tracks(self) -> list[dict[str, Track] | TracksError]:
        built_in, *others = (f"{directory}/{TRACKS_FILE}" for directory in self.directories)
        return [_read_tracks(file, stamp) for file in (*others, built_in) if (stamp := _stamp(file))]

    def _load(self, folder: str) -> Problem | ProblemError:
        """Read the folder only if one of its files has changed, and once however many threads ask."""
        known = self._read.get(folder)
        if known is not None and known.stamp == _stamps(folder, known.files):
            return known.entry

        with self._reading:
            if self._read.get(folder) is known:
                self._read[folder] = _read(folder)
            return self._read[folder].entry


def _read(folder: str) -> _Read:
    """Any module may be a helper, and the folder's own stamp shows a new one."""
    files = tuple({".", *LOADED_FILES, *(path.name for path in Path(folder).glob("*.py"))})
    stamp = _stamps(folder, files)
    try:
        return _Read(files, stamp, load_problem(Path(folder)))
    except ProblemError as error:
        return _Read(files, stamp, error)


@lru_cache(maxsize=64)
def _read_tracks(file: str, _as_of: tuple[int, int, int]) -> dict[str, Track] | TracksError:
    try:
        return load_tracks(Path(file))
    except TracksError as error:
        return error


def _stamps(folder: str, files: Iterable[str]) -> Stamp:
    return tuple(_stamp(f"{folder}/{name}") for name in files)


def _problem_folders(directory: Path, slug: str | None) -> list[str]:
    """As strings, since every request comes here and pathlib would take most of its time."""
    try:
        names = [slug] if slug else sorted(os.listdir(directory))  # noqa: PTH208
    except OSError:
        return []
    return [f"{directory}/{name}" for name in names if _stamp(f"{directory}/{name}/problem.toml")]


def _stamp(file: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size
