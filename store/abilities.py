"""What a worker can grade."""

from collections.abc import Collection

from pydantic import Field

from grader.frozen import Frozen
from grader.languages import Language
from grader.results import Device


class Abilities(Frozen):
    device: Device
    languages: tuple[Language, ...]
    problem_versions: dict[str, str]
    """The version of each problem that the worker has, by slug."""

    unmet_needs: dict[str, str] = Field(default_factory=dict)
    """For each of those problems that its GPU is too old or too small for, a sentence that says so."""

    earlier_versions: tuple[tuple[str, str], ...] = ()
    """The slugs and versions of uploads that are no longer live, and that submissions wait for."""

    @property
    def gradable(self) -> list[tuple[str, str]]:
        current = [each for each in self.problem_versions.items() if each[0] not in self.unmet_needs]
        return [*current, *self.earlier_versions]


def languages_of(workers: Collection[Abilities]) -> tuple[Language, ...]:
    """Those that at least one of the workers can run."""
    return tuple(language for language in Language if any(language in each.languages for each in workers))


def unmet_need(workers: Collection[Abilities], problem: str) -> str | None:
    """What their devices lack, if that keeps every worker that has the problem from grading it."""
    needs = [worker.unmet_needs.get(problem) for worker in workers if problem in worker.problem_versions]
    if not needs or None in needs:
        return None
    return " ".join(sorted(set(filter(None, needs))))
