"""All the problems of an installation."""

import difflib
import os
import threading
from collections.abc import Iterable
from pathlib import Path

from grader.problems.folder import LOADED_FILES, SLUG, Problem, ProblemError, load_problem

BUILT_IN_PROBLEMS = Path(__file__).resolve().parents[2] / "problems"

Stamp = tuple[tuple[int, int, int] | None, ...]


class UnknownProblemError(LookupError):
    def __init__(self, slug: str, known: Iterable[str]) -> None:
        slug = slug[:100]
        nearest = difflib.get_close_matches(slug, list(known), n=1, cutoff=0.5)
        suggestion = f" Did you mean {nearest[0]!r}?" if nearest else ""
        super().__init__(f"There is no problem {slug!r}.{suggestion}")


class Catalog:
    """The built-in problems and those in `extra_directories`, as they are on disk at each call.

    A broken folder leaves the others working. Of two folders with one name, the earlier directory's counts.
    """

    def __init__(self, extra_directories: Iterable[Path] = ()) -> None:
        self.directories = (BUILT_IN_PROBLEMS, *extra_directories)
        self._read: dict[str, tuple[Stamp, Problem | ProblemError]] = {}
        self._reading = threading.Lock()

    def problems(self) -> list[Problem]:
        """In the order of the learning path."""
        problems = [entry for entry in self._scan() if isinstance(entry, Problem)]
        return sorted(problems, key=lambda problem: (problem.spec.order, problem.slug))

    @property
    def broken(self) -> list[ProblemError]:
        return [entry for entry in self._scan() if isinstance(entry, ProblemError)]

    def get(self, slug: str) -> Problem:
        for entry in self._scan(slug) if SLUG.fullmatch(slug) else ():
            if isinstance(entry, Problem):
                return entry
        raise UnknownProblemError(slug, (problem.slug for problem in self.problems()))

    def _scan(self, slug: str | None = None) -> list[Problem | ProblemError]:
        entries: list[Problem | ProblemError] = []
        taken = set()
        for directory in self.directories:
            for folder in _problem_folders(directory, slug):
                entry = self._load(folder)
                if isinstance(entry, Problem) and entry.slug in taken:
                    entry = ProblemError(Path(folder), ["another problem already has this name"])
                elif isinstance(entry, Problem):
                    taken.add(entry.slug)
                entries.append(entry)
        return entries

    def _load(self, folder: str) -> Problem | ProblemError:
        """Read the folder only if one of its files has changed, and once however many threads ask."""
        stamp = tuple(_stamp(f"{folder}/{name}") for name in LOADED_FILES)
        with self._reading:
            known_stamp, entry = self._read.get(folder, (None, None))
            if entry is None or known_stamp != stamp:
                try:
                    entry = load_problem(Path(folder))
                except ProblemError as error:
                    entry = error
                self._read[folder] = (stamp, entry)
        return entry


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
