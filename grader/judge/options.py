"""What a batch's options do to a grading."""

import logging
import secrets
from dataclasses import replace

from grader.batches import Options
from grader.cancellation import cancelled_after, own_time, raise_if_cancelled
from grader.errors import Cancelled
from grader.judge import pipeline
from grader.judge.machine import Machine
from grader.judge.rejection import Rejection
from grader.judge.scorecard import Scorecard
from grader.judge.submission import Submission
from grader.results import CaseStatus, Mode, Result, Verdict

_log = logging.getLogger(__name__)


def with_options(submission: Submission, options: Options) -> Submission:
    problem, limits = submission.problem, submission.problem.spec.limits
    if (seconds := options.time_limit) is not None:
        shorter = {name: min(seconds, getattr(limits, name)) for name in ("case_seconds", "total_seconds")}
        spec = problem.spec.model_copy(update={"limits": limits.model_copy(update=shorter)})
        problem = replace(problem, spec=spec)

    return replace(
        submission,
        problem=problem,
        # With an author, the rounds of `with_every_case` share their compiled kernels.
        author=submission.author or secrets.token_hex(16),
        wants_lessons=options.feedback,
        wants_exhibits=options.feedback,
        wants_timing=options.timing,
    )


def without_listings(result: Result) -> Result:
    if (timing := result.timing) is None:
        return result
    kernels = tuple(kernel.model_copy(update={"ptx": None, "triton_ir": None}) for kernel in timing.kernels)
    return result.model_copy(update={"timing": timing.model_copy(update={"kernels": kernels})})


def with_every_case(machine: Machine, submission: Submission, first: Result, seed: str) -> Result:
    """The failed result, in which a hidden case has passed only if it has passed every check.

    The cases that have not failed go through the whole pipeline again, in new sandboxes. Each round drops one
    that fails, until a round passes or one more of the problem's total time is used.
    """
    if first.failure is None or first.verdict is Verdict.INTERNAL_ERROR:
        return first

    earned = {name for group in first.groups if group.verdict is Verdict.ACCEPTED for name in group.cases}
    statuses = {case.name: case.status for case in first.cases if case.kind == "hidden"}
    statuses |= dict.fromkeys((_passed(first) & statuses.keys()) - earned, CaseStatus.NOT_RUN)
    if first.failure.case is not None and first.failure.rule != "tampering":
        seconds = machine.seconds(submission.problem.spec.limits.total_seconds)
        try:
            with cancelled_after(seconds, own_time):
                _settle(machine, submission, statuses, first, f"{seed} again")
        except Cancelled:
            raise_if_cancelled()
        except Exception:
            # The source has failed, and must not come off better by breaking a later round.
            _log.exception("The other cases could not be graded")

    cases = tuple(
        case.model_copy(update={"status": statuses[case.name], "tolerance_used": None})
        if case.kind == "hidden"
        else case
        for case in first.cases
    )
    return first.model_copy(update={"cases": cases})


def _settle(
    machine: Machine, submission: Submission, statuses: dict[str, CaseStatus], last: Result, seed: str
) -> None:
    while left := frozenset(name for name in statuses if statuses[name] is CaseStatus.NOT_RUN):
        # One more hang may use up the time, so the cases that came before the last are settled first.
        chosen = (last.verdict is Verdict.TIME_LIMIT and left & _passed(last)) or left
        rest = replace(submission, cases=chosen, wants_lessons=False, wants_exhibits=False)
        card = Scorecard(machine.device.description, Mode.SUBMIT, None)
        try:
            pipeline.grade(machine, rest, card, seed)
        except Rejection as rejection:
            if rejection.failure.case not in chosen or rejection.failure.rule == "tampering":
                return
            statuses[rejection.failure.case], last = CaseStatus.FAILED, card.rejected(rejection)
        else:
            statuses.update(dict.fromkeys(chosen, CaseStatus.PASSED))


def _passed(result: Result) -> set[str]:
    return {case.name for case in result.cases if case.status is CaseStatus.PASSED}
