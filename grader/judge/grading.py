"""One submission, from its source to its verdict.

1. The runner calls `solve` on each case, smallest first. Each output is compared here.
2. The runner is killed.
3. On a GPU, the replayer repeats each case's recorded steps on new values. They must be right too.
4. The benchmark's steps are replayed under the clock.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from pydantic import JsonValue

from grader.devices.arena import Arena
from grader.devices.turn import GpuTurn
from grader.judge import timing
from grader.judge.answer import Answer
from grader.judge.compilers import Compilers
from grader.judge.custom import custom_trial
from grader.judge.host import Host
from grader.judge.reference import load_reference
from grader.judge.rejection import Rejection
from grader.judge.replayer_session import ReplayerSession, blaming_replay, replayer_session
from grader.judge.rules import check_determinism, check_rules
from grader.judge.runner_session import OverweightError, RunnerSession, runner_session
from grader.judge.scorecard import Scorecard
from grader.judge.scout import scouting, scouts_for
from grader.judge.second_opinion import case_to_rerun, explained
from grader.judge.trials import Trial, example_trials, hidden_trials
from grader.languages import Language
from grader.problems import Problem
from grader.protocol import MAX_SHIFT_BYTES
from grader.recording import Recording
from grader.results import CaseStatus, Cause, Diagnosis, Mode, Timing, Verdict

_SECOND_CALL_DRAW, _REPLAY_DRAW = 1, 2


class Grading:
    def __init__(
        self,
        host: Host,
        problem: Problem,
        source: str,
        language: Language,
        card: Scorecard,
        author: str | None = None,
    ) -> None:
        self._host = host
        self._problem = problem
        self._spec = problem.spec
        self._reference = load_reference(problem)
        self._source = source
        self._language = language
        self._card = card
        self._author = author
        self._recordings: dict[Trial, Recording] = {}

    def run(self, mode: Mode, seed: str, inputs: Mapping[str, JsonValue] | None = None) -> Timing | None:
        """Return an accepted submission's timing, if it has one. Otherwise raise `Rejection`."""
        host, problem = self._host, self._problem
        with host.taking_turn(problem) as (turn, resources):
            trials = self._card.enter(self._trials(mode, seed, inputs))
            room = MAX_SHIFT_BYTES if trials[-1].kind == "benchmark" else 0
            arena = resources.enter_context(host.arena(room + max(each.first.arena_bytes for each in trials)))

            try:
                self._call_solve_and_weigh(arena, trials, turn)
            except Rejection as error:
                can_rerun = host.gpu is not None and self._language is Language.TRITON
                if not can_rerun or (arguments := case_to_rerun(error, trials)) is None:
                    raise
                rejection = error
            else:
                if turn is None:
                    return None

                replayer = resources.enter_context(replayer_session(host, problem, arena))
                for trial in trials:
                    with self._blaming(trial):
                        self._replay(replayer, trial)
                return None if mode is Mode.RUN else self._time(replayer, trials[-1], turn)

        # The interpreter needs no turn.
        raise explained(rejection, host, problem, self._reference, self._source, arguments)

    def _trials(self, mode: Mode, seed: str, inputs: Mapping[str, JsonValue] | None) -> list[Trial]:
        device = self._host.torch_device
        if inputs is not None:
            return [custom_trial(self._spec, self._reference, inputs, device)]

        hidden = hidden_trials(self._spec, self._reference, seed, device) if mode is Mode.SUBMIT else []
        return [*example_trials(self._spec, device), *hidden]

    def _call_solve_and_weigh(self, arena: Arena, trials: Sequence[Trial], turn: GpuTurn | None) -> None:
        host, problem = self._host, self._problem
        with Compilers(host, problem, self._author) as compilers:
            try:
                self._call_solve(arena, trials, compilers)
            except OverweightError:
                # Again, now that no other grading is freeing GPU memory.
                assert turn is not None
                turn.be_alone()
                with runner_session(host, problem, arena, on_compile=compilers.deliver) as runner:
                    runner.load(self._source, self._language, kernels="fetch")
                    for trial in trials:
                        runner.call(trial.first, benchmark=trial.kind == "benchmark")

    def _call_solve(self, arena: Arena, trials: Sequence[Trial], compilers: Compilers) -> None:
        host, problem = self._host, self._problem
        scouts = scouts_for(trials, self._language)
        with scouting(host, problem, self._source, scouts, arena.size, compilers) as send_ahead:
            # With few cores, nothing more is compiled for a submission that fails an example.
            early = trials if scouts > 1 else [trial for trial in trials if trial.is_visible]
            send_ahead(early)

            with runner_session(host, problem, arena, on_compile=compilers.deliver) as runner:
                self._load(runner, trials[0])
                self._run_visible(runner, [trial for trial in trials if trial.is_visible])
                send_ahead([trial for trial in trials if trial not in early])
                compilers.go_by_keys()
                self._run_hidden(runner, [trial for trial in trials if not trial.is_visible])

    def _load(self, runner: RunnerSession, first: Trial) -> None:
        try:
            runner.load(self._source, self._language, kernels="fetch")
        except Rejection:
            self._card.note(first, printed=runner.take_printed())
            raise

    def _run_hidden(self, runner: RunnerSession, hidden: Sequence[Trial]) -> None:
        small = [trial for trial in hidden if trial.fits_interpreter]
        for trial in hidden:
            with self._blaming(trial):
                self._run_once(runner, trial)
                if trial is small[len(small) // 4]:
                    self._run_again(runner, trial)
            if trial.kind != "benchmark":
                self._card.finish(trial, CaseStatus.PASSED)

    def _run_visible(self, runner: RunnerSession, trials: Sequence[Trial]) -> None:
        """A wrong answer does not stop the examples: the learner wants to see them all."""
        first_wrong = None
        for trial in trials:
            try:
                with self._blaming(trial):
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

    def _run_once(self, runner: RunnerSession, trial: Trial) -> None:
        attempt = runner.call(trial.first, benchmark=trial.kind == "benchmark")
        answer = Answer(self._spec, self._reference, trial.first)
        if trial.is_visible:
            self._card.note(trial, outputs=answer.show(attempt.outcome))

        used = answer.check(attempt.outcome, attempt.overflow_line)
        check_rules(self._spec.rules, attempt.recording, trial.first.sizes)
        self._card.note(trial, tolerance_used=round(used, 4))
        self._recordings[trial] = attempt.recording

    def _run_again(self, runner: RunnerSession, trial: Trial) -> None:
        """The same shapes at the same addresses with new values, which defeats a cache."""
        arguments = trial.redraw(_SECOND_CALL_DRAW)
        attempt = runner.call(arguments)
        try:
            Answer(self._spec, self._reference, arguments).check(attempt.outcome, attempt.overflow_line)
        except Rejection as rejection:
            explanation = (
                "The first call on this shape was right, and a second, on new values, was not. Look for "
                "something that is kept between calls."
            )
            raise rejection.amended(
                diagnosis=Diagnosis(cause=Cause.SECOND_CALL, explanation=explanation)
            ) from None

        if self._spec.rules.deterministic:
            check_determinism(attempt.outcome, runner.call(arguments).outcome, attempt.recording)

        if self._host.gpu is None:
            arguments = trial.redraw(_REPLAY_DRAW)
            with blaming_replay():
                Answer(self._spec, self._reference, arguments).check(runner.redo(arguments))

    def _replay(self, replayer: ReplayerSession, trial: Trial) -> None:
        arguments = trial.redraw(_REPLAY_DRAW)
        replayer.prepare(self._recordings[trial], arguments)
        outcome, _ = replayer.replay(arguments)
        with blaming_replay():
            Answer(self._spec, self._reference, arguments).check(outcome)

        if self._spec.rules.deterministic:
            check_determinism(outcome, replayer.replay(arguments)[0], self._recordings[trial])

    def _time(self, replayer: ReplayerSession, benchmark: Trial, turn: GpuTurn) -> Timing:
        turn.be_alone()
        recording = self._recordings[benchmark]
        with self._blaming(benchmark):
            measured = timing.measure(
                self._host, self._problem, self._reference, benchmark, recording, replayer, self._language
            )

        self._card.finish(benchmark, CaseStatus.PASSED)
        return measured

    @contextmanager
    def _blaming(self, trial: Trial) -> Iterator[None]:
        try:
            yield
        except Rejection as rejection:
            self._card.finish(trial, CaseStatus.FAILED)
            raise rejection.amended(case=trial.name) from None
