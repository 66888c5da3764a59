"""All the problems of an installation."""

import difflib
from collections.abc import Iterable
from pathlib import Path

from grader.problems.folder import Problem, ProblemError, load_problem

BUILT_IN_PROBLEMS = Path(__file__).resolve().parents[2] / "problems"


class UnknownProblemError(LookupError):
    def __init__(self, slug: str, known: Iterable[str]) -> None:
        slug = slug[:100]
        nearest = difflib.get_close_matches(slug, list(known), n=1, cutoff=0.5)
        suggestion = f" Did you mean {nearest[0]!r}?" if nearest else ""
        super().__init__(f"There is no problem {slug!r}.{suggestion}")


class Catalog:
    """The built-in problems and those in `extra_directories`. A broken folder leaves the others working."""

    def __init__(self, extra_directories: Iterable[Path] = ()) -> None:
        self.directories = (BUILT_IN_PROBLEMS, *extra_directories)
        self.broken: list[ProblemError] = []
        self._problems: dict[str, Problem] = {}

        for directory in self.directories:
            for path in sorted(directory.glob("*/problem.toml")):
                self._add(path.parent)

    def problems(self) -> list[Problem]:
        """In the order of the learning path."""
        return sorted(self._problems.values(), key=lambda problem: (problem.spec.order, problem.slug))

    def get(self, slug: str) -> Problem:
        if slug not in self._problems:
            raise UnknownProblemError(slug, self._problems)
        return self._problems[slug]

    def _add(self, folder: Path) -> None:
        try:
            problem = load_problem(folder)
        except ProblemError as error:
            self.broken.append(error)
            return

        if self._problems.setdefault(problem.slug, problem) is not problem:
            self.broken.append(ProblemError(folder, ["another problem already has this name"]))
