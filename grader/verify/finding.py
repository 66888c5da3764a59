"""One thing that verification has to say."""

from dataclasses import dataclass

from grader.judge.cases.modules import place_at_fault
from grader.problems import Problem


@dataclass(frozen=True)
class Finding:
    subject: str
    """A file in the problem's folder."""

    ok: bool
    detail: str
    line: int | None = None
    warning: bool = False
    """Not a fault, but worth the author's attention."""

    @property
    def place(self) -> str:
        return f"{self.subject}:{self.line}" if self.line else self.subject


def raised(problem: Problem, error: BaseException | None, detail: str) -> Finding:
    """A fault, on the line of the problem's Python that raised `error`."""
    file, line = place_at_fault(problem, error)
    if line is None and error is not None and error.__cause__ is not None:
        return raised(problem, error.__cause__, detail)
    return Finding(file, False, detail, line)
