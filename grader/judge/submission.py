"""A source with all that grading it needs."""

from dataclasses import dataclass
from functools import cached_property

from grader.judge.cases.arguments import Arguments
from grader.judge.cases.reference import Reference, load_reference
from grader.judge.checks.answer import Answer
from grader.languages import Language
from grader.problems import Problem
from grader.toolchains.protocol import Toolchain
from grader.toolchains.registry import TOOLCHAINS


@dataclass(frozen=True)
class Submission:
    problem: Problem
    source: str
    language: Language
    author: str | None = None
    """Sources with the same author may share compiled kernels."""

    wants_lessons: bool = True
    """Whether a failure is worth the search for a known mistake and a small input."""

    wants_exhibits: bool = True
    """Whether anyone will look at the counters and the picture."""

    wants_timing: bool = True

    cases: frozenset[str] | None = None
    """Only the hidden cases with these names are graded."""

    @property
    def toolchain(self) -> Toolchain:
        return TOOLCHAINS[self.language]

    @cached_property
    def reference(self) -> Reference:
        return load_reference(self.problem)

    def answer(self, arguments: Arguments) -> Answer:
        return Answer(self.problem.spec, self.reference, arguments)
