"""Partial credit, for a problem whose cases are in groups.

A submission is first graded like any other. If it fails, each group that has not failed yet is graded as a
submission of its own: in new sandboxes, on new values, through the whole pipeline. So a weight is earned only
by every check on the group's cases, and a crash or a hang in one group does nothing to the next.
"""

from dataclasses import replace

from grader.cancellation import cancelled_after, own_time, raise_if_cancelled
from grader.errors import Cancelled
from grader.judge import pipeline
from grader.judge.machine import Machine
from grader.judge.rejection import Rejection
from grader.judge.scorecard import Scorecard
from grader.judge.submission import Submission
from grader.messages import Reason
from grader.results import CaseResult, CaseStatus, GroupResult, Mode, Result, Verdict


def grade_in_groups(machine: Machine, submission: Submission, card: Scorecard, seed: str) -> Result:
    """Raises `Rejection` if the platform could not grade one of them, since the score is then unknown."""
    groups = _groups_of(submission)
    try:
        accepted = card.accepted(pipeline.grade(machine, submission, card, seed))
        passed = tuple(_ended(group, Verdict.ACCEPTED) for group in groups)
        return accepted.model_copy(update={"groups": passed})
    except Rejection as error:
        rejection = error.with_traceback(None)

    if rejection.verdict is Verdict.INTERNAL_ERROR:
        raise rejection

    first = card.rejected(rejection)
    has_run = any(case.status in (CaseStatus.PASSED, CaseStatus.FAILED) for case in first.cases)
    if has_run and rejection.failure.rule != "tampering":
        groups = _graded_apart(machine, submission, card, seed, [_after(first, group) for group in groups])

    # Only an example or a benchmark has failed, or something that did not happen again.
    if all(group.verdict is Verdict.ACCEPTED for group in groups):
        summary = f"Its own cases pass, but the last group is earned only when all is well. {first.summary}"
        groups[-1] = _ended(groups[-1], first.verdict, summary)

    earned = [group.weight for group in groups if group.verdict is Verdict.ACCEPTED]
    score = sum(earned) / sum(group.weight for group in groups)
    return card.rejected(rejection).model_copy(update={"score": score, "groups": tuple(groups)})


def _groups_of(submission: Submission) -> list[GroupResult]:
    cases = submission.reference.groups
    return [
        GroupResult(name=name, weight=weight, cases=tuple(case.name for case in cases[name]))
        for name, weight in submission.problem.spec.groups.items()
    ]


def _after(first: Result, group: GroupResult) -> GroupResult:
    """A case that has failed gets no second chance."""
    if first.failure and first.failure.case in group.cases:
        return _ended(group, first.verdict, first.summary)

    failed = (case.name for case in first.cases if case.kind == "hidden" and case.status is CaseStatus.FAILED)
    name = next(filter(group.cases.__contains__, failed), None)
    return _ended(group, first.verdict, f"{name} has failed too.") if name else group


def _graded_apart(
    machine: Machine, submission: Submission, card: Scorecard, seed: str, groups: list[GroupResult]
) -> list[GroupResult]:
    """They share one more of the problem's total time. Each may use an equal part of what is left."""
    deadline = own_time() + machine.seconds(submission.problem.spec.limits.total_seconds)
    waiting = [number for number, group in enumerate(groups) if group.verdict is None]

    for done, number in enumerate(waiting):
        seconds = (deadline - own_time()) / (len(waiting) - done)
        group = groups[number]
        alone = replace(submission, cases=frozenset(group.cases), wants_lessons=False)
        groups[number] = _ended(group, *_grade(machine, alone, card, f"{seed} {group.name}", seconds))
    return groups


def _grade(
    machine: Machine, alone: Submission, card: Scorecard, seed: str, seconds: float
) -> tuple[Verdict, str]:
    def pass_on(case: CaseResult) -> None:
        trial = card.trial_named(case.name)
        card.note(trial, tolerance_used=case.tolerance_used)
        card.finish(trial, case.status)

    own_card = Scorecard(machine.device.description, Mode.SUBMIT, pass_on)
    try:
        with cancelled_after(seconds, own_time):
            pipeline.grade(machine, alone, own_card, seed)
    except Cancelled:
        raise_if_cancelled()
        return Verdict.TIME_LIMIT, f"It took more than its share of the time, {max(seconds, 0):.0f} s."
    except Rejection as rejection:
        # The source has failed already, and must not escape that by an instruction of its own choosing.
        if rejection.verdict is Verdict.INTERNAL_ERROR and rejection.reason is not Reason.UNSUPPORTED:
            raise
        return rejection.verdict, own_card.rejected(rejection).summary
    return Verdict.ACCEPTED, own_card.unchecked or ""


def _ended(group: GroupResult, verdict: Verdict, summary: str = "") -> GroupResult:
    return group.model_copy(update={"verdict": verdict, "summary": summary})
