"""What a worker can grade."""

from collections.abc import Collection

from grader.frozen import Frozen
from grader.languages import Language
from grader.results import Device


class Abilities(Frozen):
    device: Device
    languages: tuple[Language, ...]
    problem_versions: dict[str, str]
    """The version of each problem that the worker has, by slug."""


def languages_of(workers: Collection[Abilities]) -> tuple[Language, ...]:
    """Those that at least one of the workers can run."""
    return tuple(language for language in Language if any(language in each.languages for each in workers))
