"""One submission, from its source to its verdict.

1. The runner calls `solve` on each case, smallest first. Each output is compared here.
2. The runner is killed.
3. On a GPU, the replayer repeats each case's recorded steps on new values. They must be right too.
4. The benchmark's steps are replayed under the clock.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from pydantic import JsonValue

from grader.devices.arena import Arena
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
from grader.judge.scout import SendAhead, scouting, stay_behind
from grader.judge.second_opinion import explained
from grader.judge.trials import Trial, example_trials, hidden_trials
from grader.languages import Language
from grader.problems import Problem
from grader.protocol import Kernels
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
        with host.taking_turn() as turn, ExitStack() as resources:
            if inputs is None:
                trials = example_trials(self._spec, host.torch_device)
            else:
                trials = [custom_trial(self._spec, self._reference, inputs, host.torch_device)]
            if mode is Mode.SUBMIT:
                trials += hidden_trials(self._spec, self._reference, seed, host.torch_device)
            trials = self._card.enter(trials)

            # The replayer starts now, so that its context is ready by the time it is needed.
            arena = resources.enter_context(host.arena(max(trial.first.arena_bytes for trial in trials)))
            replayer = resources.enter_context(replayer_session(host, problem, arena)) if host.gpu else None

            try:
                self._call_solve(arena, trials)
            except OverweightError:
                assert turn is not None
                turn.be_alone()
                self._weigh_again(arena, trials)
            except Rejection as rejection:
                raise self._with_second_opinion(rejection, trials) from None

            if replayer is None or turn is None:
                return None

            for trial in trials:
                with self._blaming(trial):
                    self._replay(replayer, trial)

            if mode is Mode.RUN:
                return None

            turn.be_alone()
            return self._time(replayer, trials[-1])

    def _call_solve(self, arena: Arena, trials: Sequence[Trial]) -> None:
        host, problem = self._host, self._problem
        if host.gpu is not None:
            # The scout knows only the pretended GPU.
            with runner_session(host, problem, arena) as runner:
                self._run_all(runner, trials, "compile", stay_behind)
            return

        with (
            Compilers(host, problem, self._author) as compilers,
            runner_session(host, problem, arena, on_compile=compilers.deliver) as runner,
            scouting(host, problem, self._source, arena.size, compilers) as send_ahead,
        ):
            self._run_all(runner, trials, "fetch", send_ahead)

    def _run_all(
        self, runner: RunnerSession, trials: Sequence[Trial], kernels: Kernels, send_ahead: SendAhead
    ) -> None:
        visible = [trial for trial in trials if trial.is_visible]
        hidden = [trial for trial in trials if not trial.is_visible]

        send_ahead(visible)
        try:
            runner.load(self._source, self._language, kernels=kernels)
        except Rejection:
            self._card.note(trials[0], printed=runner.take_printed())
            raise

        self._run_visible(runner, visible)

        # Only now, so that nothing more is compiled for a submission that fails an example.
        send_ahead(hidden)
        small = [trial for trial in hidden if trial.fits_interpreter]
        for trial in hidden:
            with self._blaming(trial):
                self._run_once(runner, trial)
                if trial is small[len(small) // 4]:
                    self._run_again(runner, trial)
            if trial.kind != "benchmark":
                self._card.finish(trial, CaseStatus.PASSED)

    def _weigh_again(self, arena: Arena, trials: Sequence[Trial]) -> None:
        """Now that no other grading is freeing GPU memory."""
        with runner_session(self._host, self._problem, arena) as runner:
            runner.load(self._source, self._language)
            for trial in trials:
                runner.call(trial.first, benchmark=trial.kind == "benchmark")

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
            check_determinism(attempt.outcome, runner.call(arguments).outcome)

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
            check_determinism(outcome, replayer.replay(arguments)[0])

    def _time(self, replayer: ReplayerSession, benchmark: Trial) -> Timing:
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

    def _with_second_opinion(self, rejection: Rejection, trials: Sequence[Trial]) -> Rejection:
        trial = next((trial for trial in trials if trial.name == rejection.failure.case), None)
        if self._host.gpu is None or trial is None or self._language is not Language.TRITON:
            return rejection
        return explained(rejection, self._host, self._problem, self._reference, self._source, trial)
