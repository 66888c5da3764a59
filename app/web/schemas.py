"""The JSON of the REST API, besides what `grader.results` defines."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field, JsonValue

from grader.frozen import Frozen
from grader.problems import Problem
from grader.problems.spec import Argument, DType, Example, Limits, Rules, Tolerance
from grader.results import CaseResult, Device, Failure, Mode, Timing, Verdict
from store.leaderboard import Board
from store.models import Status
from store.submissions import Submission


class Refusal(Frozen):
    detail: str
    argument: str | None = Field(None, description="Present if one of the `inputs` is at fault.")


class Health(Frozen):
    status: Literal["ok"]
    workers: tuple[Device, ...] = Field(description="The device of each live worker.")


class ProblemSummary(Frozen):
    slug: str
    title: str
    summary: str
    difficulty: str
    tags: tuple[str, ...]
    version: str

    @classmethod
    def of(cls, problem: Problem) -> Self:
        """Only the declared fields are taken, so nothing else about a problem can leak."""
        known = (
            vars(problem.spec)
            | vars(problem)
            | {"signature": problem.signature(problem.languages[0]), "starter": problem.starter}
        )
        return cls.model_validate({name: known[name] for name in cls.model_fields})


class ProblemDetail(ProblemSummary):
    statement: str = Field(description="Markdown, with maths between dollar signs.")
    starter: str
    signature: str
    arguments: tuple[Argument, ...]
    tolerance: dict[DType, Tolerance]
    rules: Rules
    limits: Limits
    examples: tuple[Example, ...]
    hints: tuple[str, ...]
    related: tuple[str, ...]


class Leaderboard(Frozen):
    problem: str
    version: str
    boards: tuple[Board, ...] = Field(description="One for each model of GPU.")


class NewSubmission(Frozen):
    problem: str
    source: str
    language: Literal["triton"] = "triton"
    mode: Mode = Mode.SUBMIT
    inputs: dict[str, JsonValue] | None = Field(
        None, description="With mode `run`: your own value for each input, as JSON or as pasted text."
    )


class SubmissionState(Frozen):
    """A submission and its result, whose fields are null until it has finished."""

    id: str
    problem: str
    problem_version: str
    language: str
    mode: Mode
    status: Status
    queue_position: int | None = Field(description="While it is queued. The next to be graded has 1.")
    created_at: datetime
    finished_at: datetime | None
    verdict: Verdict | None = None
    summary: str | None = None
    device: Device | None = None
    failure: Failure | None = None
    cases: tuple[CaseResult, ...] = Field(description="While it runs, the cases finished so far.")
    timing: Timing | None = None
    seconds: float | None = Field(None, description="How long grading took.")

    @classmethod
    def of(cls, submission: Submission) -> Self:
        known = vars(submission) | (vars(submission.result) if submission.result else {})
        return cls.model_validate({name: known[name] for name in cls.model_fields if name in known})
