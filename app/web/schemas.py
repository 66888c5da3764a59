"""The JSON of the REST API, besides what `grader.results` defines."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field, JsonValue

from grader.batches import Entry, Options
from grader.counters import Counters
from grader.frozen import Frozen
from grader.languages import Language
from grader.picture import Picture
from grader.problems import Problem
from grader.problems.spec import Argument, Example, Limits, Rules, Tolerance
from grader.profiles import Profile
from grader.results import CaseResult, Device, Failure, GroupResult, Mode, Timing, Verdict
from store.abilities import Abilities, languages_of
from store.history import PastSubmission
from store.leaderboard import Board
from store.models import Status
from store.submissions import Submission

MAX_BATCH_ITEMS = 1000
MAX_BATCH_BYTES = 32 * 1024**2


class Refusal(Frozen):
    detail: str
    argument: str | None = Field(None, description="Present if one of the `inputs` is at fault.")


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For a route's `responses`."""
    return {status: {"model": Refusal} for status in statuses}


class Readiness(Frozen):
    status: Literal["ready"]


class Health(Frozen):
    status: Literal["ok"]
    workers: tuple[Device, ...] = Field(description="The device of each live worker.")
    languages: tuple[Language, ...] = Field(description="Those that a live worker can run.")


class ProblemSummary(Frozen):
    slug: str
    title: str
    summary: str
    difficulty: str
    tags: tuple[str, ...]
    version: str
    languages: tuple[Language, ...] = Field(description="Those that it takes. The first is the default.")
    runnable: dict[Language, bool] = Field(description="For each, whether a live worker can run it.")

    @classmethod
    def of(cls, problem: Problem, workers: Collection[Abilities] = ()) -> Self:
        """Only the declared fields are taken, so nothing else about a problem can leak."""
        live_languages = languages_of(
            [worker for worker in workers if problem.slug not in worker.unmet_needs]
        )
        derived = {
            "languages": problem.languages,
            "runnable": {language: language in live_languages for language in problem.languages},
            "signatures": {language: problem.signature(language) for language in problem.languages},
            "signature": problem.signature(problem.languages[0]),
            "starter": problem.starter,
        }
        known = vars(problem.spec) | vars(problem) | derived
        return cls.model_validate({name: known[name] for name in cls.model_fields})


class ProblemDetail(ProblemSummary):
    statement: str = Field(description="Markdown, with maths between dollar signs.")
    starters: dict[Language, str]
    signatures: dict[Language, str]
    starter: str = Field(description="In the default language.")
    signature: str = Field(description="In the default language.")
    arguments: tuple[Argument, ...]
    tolerance: dict[str, Tolerance] = Field(description="By the name of the output, or else by its dtype.")
    groups: dict[str, float] = Field(description="The weight of each group of hidden cases.")
    rules: Rules
    limits: Limits
    examples: tuple[Example, ...]
    hints: tuple[str, ...]
    related: tuple[str, ...]


class TrackState(Frozen):
    slug: str | None = Field(description="Null for the last, if there are problems that are in no track.")
    title: str
    summary: str
    language: Language | None = Field(description="If set, only solutions in it count for this track.")
    problems: tuple[str, ...] = Field(description="Slugs, in order.")
    solved: tuple[str, ...] = Field(description="Those that you have solved. Empty without a token.")
    next: str | None = Field(description="The first that you have not solved.")


class Leaderboard(Frozen):
    problem: str
    version: str
    boards: tuple[Board, ...] = Field(description="One for each model of GPU, then any of an earlier clock.")


class NewSubmission(Frozen):
    problem: str
    source: str
    language: Language | None = Field(None, description="By default, the problem's first.")
    mode: Mode = Mode.SUBMIT
    gpu: str | None = Field(
        None, min_length=1, max_length=200, description="A live worker's model of GPU, or a part of its name."
    )
    inputs: dict[str, JsonValue] | None = Field(
        None, description="With mode `run`: your own value for each input, as JSON or as pasted text."
    )


class NewBatch(Frozen):
    submissions: list[Entry] = Field(min_length=1, max_length=MAX_BATCH_ITEMS, fail_fast=True)
    options: Options = Options()
    gpu: str | None = Field(None, min_length=1, max_length=200, description="As for one submission.")


class SubmissionList(Frozen):
    submissions: tuple[PastSubmission, ...] = Field(description="The newest first.")
    next_before: str | None = Field(description="The `before` of the next page, or null on the last.")


class SubmissionState(Frozen):
    """A submission and its result, whose fields are null until it has finished."""

    id: str
    problem: str
    problem_version: str
    language: Language
    mode: Mode
    source: str | None = Field(None, description="Null only in the events before a stream's last.")
    wanted_gpu: str | None = Field(description="The model of GPU that it named, in full.")
    status: Status
    queue_position: int | None = Field(description="While it is queued. The next to be graded has 1.")
    obstacle: str | None = Field(None, description="While it is queued and no live worker can take it, why.")
    created_at: datetime
    finished_at: datetime | None
    verdict: Verdict | None = None
    score: float | None = Field(None, description="1 if accepted, or else the share of the groups earned.")
    summary: str | None = None
    device: Device | None = None
    failure: Failure | None = None
    cases: tuple[CaseResult, ...] = Field(description="While it runs, the cases finished so far.")
    groups: tuple[GroupResult, ...] = ()
    timing: Timing | None = None
    profile: Profile | None = Field(None, description="For an accepted submission in the mode `profile`.")
    unchecked: str | None = Field(None, description="A check that the virtual GPU could not make, and why.")
    counters: Counters | None = Field(None, description="What each line costs, on one small case.")
    picture: Picture | None = Field(None, description="What each program touched, on one small case.")
    seconds: float | None = Field(None, description="How long grading took.")

    @classmethod
    def of(cls, submission: Submission, obstacle: str | None = None, source: str | None = None) -> Self:
        known = (
            vars(submission)
            | {"obstacle": obstacle, "source": source}
            | (vars(submission.result) if submission.result else {})
        )
        return cls.model_validate({name: known[name] for name in cls.model_fields if name in known})
