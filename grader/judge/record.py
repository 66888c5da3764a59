"""The runner's part of a grading: `solve` is called on each case, smallest first, and its steps are kept."""

import time
from collections.abc import Sequence
from contextlib import suppress

from grader.devices.arena import Arena
from grader.devices.protocol import Turn
from grader.judge.cases.configurations import Variant, other_variants, timed_variants, variants_of
from grader.judge.cases.tiles import TiledBenchmark
from grader.judge.cases.trials import Trial
from grader.judge.checks.inspection import Inspections
from grader.judge.checks.rules import check_determinism, check_steps, lacking
from grader.judge.compiling.compilers import Compilers
from grader.judge.compiling.scouts import Scouts
from grader.judge.machine import Machine
from grader.judge.recorded import Recorded, Recordings
from grader.judge.rejection import Rejection, with_evidence
from grader.judge.scorecard import Scorecard
from grader.judge.sessions.replayer import Replayable
from grader.judge.sessions.runner import GpuMemoryExceeded, RunnerSession, runner_session
from grader.judge.submission import Submission
from grader.messages import Choices, Reason
from grader.problems.spec import Feature
from grader.recording.schema import Launch, Recording
from grader.recording.stalls import with_stalls
from grader.results import CaseStatus, Cause, Diagnosis, Verdict

_SECOND_CALL_DRAW = 1

# After this, no further configuration is tried but the one that is timed.
_CONFIGURATION_SECONDS = 20


def record(
    machine: Machine,
    submission: Submission,
    trials: Sequence[Trial],
    tiled: TiledBenchmark | None,
    arena: Arena,
    turn: Turn,
    card: Scorecard,
    inspections: Inspections,
    compilers: Compilers,
) -> Recordings:
    """When this returns, no process of the submission is alive."""
    problem = submission.problem
    inspections.expect(trials)
    calls = _Calls(machine, submission, card, compilers, inspections)

    try:
        with (
            Scouts(machine, submission, trials, arena.size, compilers) as scouts,
            runner_session(machine, problem, arena, compilers.deliver) as runner,
        ):
            calls.load(runner, trials[0])
            calls.run_visible(runner, [trial for trial in trials if trial.is_visible])
            scouts.examples_have_passed()
            calls.run_hidden(runner, [trial for trial in trials if not trial.is_visible])
            calls.run_configurations(runner, scouts, _CONFIGURATION_SECONDS * machine.time_scale)
            dry = _dry_recording(runner, tiled) if tiled else None
            scouts.dismiss()
    except GpuMemoryExceeded:
        # Again, now that no other grading is freeing GPU memory.
        turn.be_alone()
        with runner_session(machine, problem, arena, compilers.deliver) as runner:
            runner.load(submission)
            for trial in trials:
                runner.call(trial.first, benchmark=trial.kind == "benchmark")

    stand_in = (tiled, Replayable(dry, compilers.cubins(dry))) if tiled and dry else None
    return Recordings(calls.recorded(), stand_in)


def _dry_recording(runner: RunnerSession, tiled: TiledBenchmark) -> Recording | None:
    """A failure is left for a GPU to judge, since it may come from the host's memory being smaller."""
    with suppress(Rejection):
        return runner.dry_call(tiled.whole)
    return None


class _Calls:
    def __init__(
        self,
        machine: Machine,
        submission: Submission,
        card: Scorecard,
        compilers: Compilers,
        inspections: Inspections,
    ) -> None:
        self._stalls_warps = not machine.device.sees_accesses
        self._submission = submission
        self._rules = submission.problem.spec.rules
        self._card = card
        self._compilers = compilers
        self._inspections = inspections
        self._firsts: dict[Trial, Recording] = {}
        self._variants: list[tuple[Variant, Recording]] = []

    def recorded(self) -> list[Recorded]:
        calls = [(trial, recording, None) for trial, recording in self._firsts.items()]
        further = [(variant.trial, recording, variant.label) for variant, recording in self._variants]
        everything = [
            Recorded(trial, Replayable(each, self._compilers.cubins(each)), label, self._required_steps(each))
            for trial, each, label in (*calls, *further)
        ]
        return sorted(everything, key=lambda each: each.trial.kind == "benchmark")

    def load(self, runner: RunnerSession, first: Trial) -> None:
        try:
            runner.load(self._submission)
        except Rejection:
            self._card.note(first, printed=runner.take_printed())
            raise

    def run_visible(self, runner: RunnerSession, trials: Sequence[Trial]) -> None:
        """A wrong answer does not stop the examples: the learner wants to see them all."""
        first_wrong = None
        for trial in trials:
            try:
                with self._card.blaming(trial):
                    try:
                        self._run_once(runner, trial)
                    finally:
                        self._card.note(trial, printed=runner.take_printed())
                self._card.finish(trial, CaseStatus.PASSED)
            except Rejection as rejection:
                first_wrong = first_wrong or rejection
                if rejection.verdict is not Verdict.WRONG_ANSWER:
                    break

        if first_wrong is not None:
            raise first_wrong

    def run_hidden(self, runner: RunnerSession, hidden: Sequence[Trial]) -> None:
        small = [trial for trial in hidden if trial.is_small]
        for trial in hidden:
            with self._card.blaming(trial):
                self._run_once(runner, trial)
                if small and trial is small[len(small) // 4]:
                    self._run_again(runner, trial)
            if trial.kind != "benchmark":
                self._card.finish(trial, CaseStatus.PASSED)

    def run_configurations(self, runner: RunnerSession, scouts: Scouts, seconds: float) -> None:
        timed, others = timed_variants(self._firsts), other_variants(self._firsts)
        for variant in (*timed, *others):
            scouts.send(variant.trial, variant.choices)

        runner.renew_time()
        for variant in timed:
            self._run_variant(runner, variant)

        deadline = time.monotonic() + seconds
        for variant in others:
            if time.monotonic() < deadline:
                self._run_variant(runner, variant)

        # The runner's word is enough for the examples, which earn nothing.
        hidden = [trial for trial in self._firsts if trial.kind == "hidden"]
        if "autotune" in self._rules.requires and hidden:
            self._find_a_second_configuration(runner, hidden)

    def _find_a_second_configuration(self, runner: RunnerSession, hidden: Sequence[Trial]) -> None:
        """Pruning may leave a choice in only some of the cases."""
        for trial in reversed(hidden):
            for variant in variants_of(trial, self._firsts[trial]):
                if self._variants:
                    return
                self._run_variant(runner, variant)

        if not self._variants:
            with self._card.blaming(hidden[-1]):
                raise lacking(self._rules, "autotune", self._firsts[hidden[-1]])

    def _run_variant(self, runner: RunnerSession, variant: Variant) -> None:
        with self._card.blaming(variant.trial, variant.label):
            try:
                recording = self._checked_call(runner, variant.trial, variant.choices)
            except Rejection as rejection:
                rejection.choices = variant.choices
                raise

        first = self._firsts[variant.trial]
        if (recording.code, recording.steps) != (first.code, first.steps):
            self._variants.append((variant, recording))
            self._inspections.begin(variant.trial, recording, variant.label)

    def _run_once(self, runner: RunnerSession, trial: Trial) -> None:
        recording = self._checked_call(runner, trial, {})
        self._check_features(trial, recording)
        self._firsts[trial] = recording
        if trial.is_small:
            self._inspections.begin(trial, recording, None)

    def _checked_call(self, runner: RunnerSession, trial: Trial, choices: Choices) -> Recording:
        try:
            with with_evidence(trial, trial.first):
                is_benchmark = trial.kind == "benchmark"
                outcome, recording = runner.call(trial.first, benchmark=is_benchmark, choices=choices)
        except Rejection as rejection:
            # An instruction counts as lacking here only if the assembler knows it.
            if rejection.reason is Reason.UNSUPPORTED and rejection.recording:
                self._compilers.cubins(rejection.recording)
            raise

        # Before the comparison, since for a large case nothing else could tell why its output is wrong.
        if not (trial.is_small or choices):
            self._inspections.begin(trial, recording, None)

        self._compilers.assemble_ahead(recording)
        if self._stalls_warps and not trial.is_small:
            self._compilers.assemble_ahead(with_stalls(recording))

        answer = self._submission.answer(trial.first)
        if trial.is_visible:
            self._card.note(trial, outputs=answer.show(outcome))

        with with_evidence(trial, trial.first, recording):
            used = answer.check(outcome)
        check_steps(self._submission.problem.spec, trial.first, recording)
        if not choices:
            self._card.note(trial, tolerance_used=round(used, 4))
        return recording

    def _check_features(self, trial: Trial, recording: Recording) -> None:
        if "autotune" in self._rules.requires and not recording.tunings:
            raise lacking(self._rules, "autotune", recording)

        # Past the compilers' limits a runner compiles for itself. An example or a first case is within them.
        is_unknown = None in self._features(recording).values()
        is_late = bool(self._firsts) and not trial.is_visible
        is_excused = is_unknown and self._compilers.have_declined and is_late
        if "block_pointers" in self._rules.requires and not (self._required_steps(recording) or is_excused):
            raise lacking(self._rules, "block_pointers", recording)

    def _required_steps(self, recording: Recording) -> frozenset[int]:
        required = set(self._rules.requires)
        return frozenset(step for step, own in self._features(recording).items() if own and own & required)

    def _features(self, recording: Recording) -> dict[int, frozenset[Feature] | None]:
        return {
            number: self._compilers.features(recording.code[recording.kernels[step.kernel].code])
            for number, step in enumerate(recording.steps)
            if isinstance(step, Launch)
        }

    def _run_again(self, runner: RunnerSession, trial: Trial) -> None:
        """The same shapes at the same addresses with new values, which defeats a cache."""
        arguments = trial.redraw(_SECOND_CALL_DRAW)
        outcome, recording = runner.call(arguments)
        answer = self._submission.answer(arguments)
        try:
            answer.check(outcome)
        except Rejection as rejection:
            explanation = (
                "The first call on this shape was right, and a second, on new values, was not. Look for "
                "something that is kept between calls."
            )
            raise rejection.amended(
                diagnosis=Diagnosis(cause=Cause.SECOND_CALL, explanation=explanation)
            ) from None

        if self._rules.deterministic:
            first, second = map(answer.without_free, (outcome, runner.call(arguments).outcome))
            check_determinism(first, second, recording)
