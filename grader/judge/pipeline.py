"""One submission, from its source to its verdict, on any device."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pydantic import JsonValue

from grader.judge import plan
from grader.judge.analyses import timing
from grader.judge.analyses.explanation import explained
from grader.judge.analyses.failure_picture import with_picture
from grader.judge.analyses.lessons import with_lessons
from grader.judge.analyses.profile import profile
from grader.judge.checks.inspection import Inspections
from grader.judge.compiling.compilers import Compilers
from grader.judge.compiling.scouts import Scouts
from grader.judge.machine import Machine
from grader.judge.record import record
from grader.judge.rejection import Rejection, violation
from grader.judge.replay import replay
from grader.judge.scorecard import Scorecard
from grader.judge.sessions.replayer import replayer_session
from grader.judge.submission import Submission
from grader.messages import GpuProperties, Reason
from grader.results import Failure, Mode, Timing, Verdict


class _NothingToRun(Rejection):
    """The judge's own word that the device is too small. A runner's is doubted."""


def grade(
    machine: Machine,
    submission: Submission,
    card: Scorecard,
    seed: str,
    inputs: Mapping[str, JsonValue] | None = None,
) -> Timing | None:
    """Return an accepted submission's timing, if it has one. Otherwise raise `Rejection`."""

    def run(source: Submission, custom: Mapping[str, JsonValue]) -> None:
        _judge(machine, source, Scorecard(machine.device.description, Mode.RUN, None), seed, custom)

    try:
        return _judge(machine, submission, card, seed, inputs)
    except Rejection as rejection:
        # Teach: a cause that holds twice, a known mistake, a small input that fails, and the picture.
        trial = card.trial_named(rejection.failure.case) if rejection.failure.case else None
        taught = with_lessons(rejection, machine, submission, trial, seed, run)
        raise with_picture(taught, machine.virtual(), submission) from None


def _judge(
    machine: Machine,
    submission: Submission,
    card: Scorecard,
    seed: str,
    inputs: Mapping[str, JsonValue] | None,
) -> Timing | None:
    whole = plan.needs_all_the_memory(machine, submission, card.mode)
    try:
        with (
            Inspections(machine, submission, card) as inspections,
            _compiling(machine, submission, card.mode, seed) as compilers,
            machine.taking_turn(submission.problem, whole=whole) as (turn, resources),
        ):
            if plan.may_tune(submission, card.mode):
                turn.be_alone()
            drawn = plan.trials(machine, submission, card.mode, seed, inputs)
            trials = card.enter(drawn, machine.device, shows_exhibits=submission.wants_exhibits)
            if not trials:
                message = f"This problem's cases are all too large for {machine.device.description.name}."
                raise _NothingToRun(Verdict.INTERNAL_ERROR, Failure(message=message), Reason.UNSUPPORTED)

            for trial in (trial for trial in trials if trial.is_huge):
                resources.callback(trial.drop_values)

            tiled = plan.tiled(machine, submission, card.mode, seed)
            arena = resources.enter_context(machine.device.arena(plan.arena_bytes(trials, tiled)))

            # Record: the runner calls `solve` on each case, and is killed. Each output is compared.
            recordings = record(machine, submission, trials, tiled, arena, turn, card, inspections, compilers)

            # Replay and check: the same steps, alone, must be right on new values and keep the rules.
            replayer = resources.enter_context(replayer_session(machine, submission.problem, arena))
            replay(machine, submission, replayer, recordings, compilers, card, seed)

            # Measure.
            measured = timing.measure(machine, submission, recordings.calls, replayer, turn, card)
            if card.mode is Mode.PROFILE:
                card.profile = profile(machine, submission, recordings.calls, arena, turn)

    except _NothingToRun:
        raise
    except Rejection as rejection:
        # Explain: the virtual GPU runs the failing case again, and names the line.
        raise explained(rejection, machine.virtual(), submission) from None

    has_unchecked_rules = inspections.are_incomplete and submission.problem.spec.rules.on_accesses
    if has_unchecked_rules and card.mode is not Mode.RUN:
        _grade_for_a_virtual_h100(machine, submission, seed)
    return measured


@contextmanager
def _compiling(machine: Machine, submission: Submission, mode: Mode, seed: str) -> Iterator[Compilers]:
    with Compilers(machine, submission) as compilers:
        if early := plan.before_the_turn(machine, submission, mode, seed):
            with Scouts(
                machine.virtual(), submission, early, plan.arena_bytes(early, None), compilers
            ) as scouts:
                scouts.finish()
        yield compilers


def _grade_for_a_virtual_h100(machine: Machine, submission: Submission, seed: str) -> None:
    """Only the virtual GPU can check a rule on accesses. A newer card's code may be beyond it, so the source
    is compiled anew, as on a laptop."""
    laptop = machine.virtual(GpuProperties())
    try:
        _judge(laptop, submission, Scorecard(laptop.device.description, Mode.SUBMIT, None), seed, None)
    except Rejection as rejection:
        if rejection.reason is not Reason.UNSUPPORTED:
            raise
        lacking = rejection.lacking or "this code"
        message = f"This problem's rules are checked on the virtual GPU, which cannot run {lacking}."
        raise violation(
            submission.problem.spec.rules.on_accesses[0], message, rejection.failure.line
        ) from None
