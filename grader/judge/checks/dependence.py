"""A launch counts if the output depends on it, and scratch if one kernel writes it for a later one.

Both are found by experiment on the device itself: the recording is replayed without the launch, or with some
of the scratch poisoned between launches, and the output must then be wrong. So they hold for the very
recording that is timed, whatever instructions it uses. Where torch's operators do some of the work, the
output must also be wrong with each of the launch's stand-ins.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

from grader.judge.checks.compare import in_chunks
from grader.judge.checks.rules import broken, last_line
from grader.judge.checks.stand_ins import StandIns
from grader.judge.recorded import Recorded
from grader.judge.rejection import Rejection
from grader.judge.scorecard import Scorecard
from grader.judge.sessions.replayer import ExperimentOutcome, ReplayerSession
from grader.judge.submission import Submission
from grader.messages import WORD_BYTES, Experiment, Insertion
from grader.problems.sizes import evaluate
from grader.problems.spec import FEATURE_NAMES
from grader.recording.schema import Copy, Fill, Launch, Operator

_DRAW = 3

# A probe spoils so many words that, on average, three would be among those that the rule asks for. It then
# misses once in twenty times at worst, so an honest solution is refused less than once in ten million.
_WORDS_HIT = 3
_HITS_TO_PASS, _MISSES_TO_FAIL = 6, 8


class _TrivialCase(Exception):
    """Its right output takes no kernel, so it shows nothing for a solution or against it."""


def check_dependence(
    submission: Submission, replayer: ReplayerSession, recorded: Sequence[Recorded], card: Scorecard
) -> None:
    """On every benchmark, or without a GPU on one of the larger cases: a tiny one may need less."""
    firsts = [each for each in recorded if not each.trial.is_visible and each.configuration is None]
    firsts = [each for each in firsts if each.trial.first.has_output]
    benchmarks = [[each] for each in firsts if each.trial.kind == "benchmark"]

    for candidates in benchmarks or [firsts[len(firsts) // 2 :]]:
        _check_any(submission, replayer, candidates, card)


def _check_any(
    submission: Submission, replayer: ReplayerSession, candidates: Sequence[Recorded], card: Scorecard
) -> None:
    refused = None
    for candidate in candidates:
        with suppress(_TrivialCase):
            if (rejection := _fault(submission, replayer, candidate)) is None:
                return
            refused = candidate.trial, rejection

    if refused:
        with card.blaming(refused[0]):
            raise refused[1]


def _fault(submission: Submission, replayer: ReplayerSession, recorded: Recorded) -> Rejection | None:
    rules, recording = submission.problem.spec.rules, recorded.steps.recording

    # If every step would satisfy the rules, the one that made the output does.
    enough = recorded.required_steps or recording.launches
    if len(enough) == len(recording.steps) and rules.min_launches <= 1 and not rules.min_scratch_bytes:
        return None

    bench = _Bench(submission, replayer, recorded)
    rejection = (
        bench.on_any_values(bench.too_few_launches)
        or bench.too_little_scratch()
        or bench.on_any_values(bench.idle_feature)
    )
    has_operators = rules.operators and any(isinstance(step, Operator) for step in recording.steps)
    if rejection or not (rules.min_launches and has_operators):
        return rejection

    # A clamp may have nothing to do on one kind of values. Its kernel counts if it has on another.
    for _ in chain([None], bench.each_hard_kind()):
        if not bench.is_plain_fill():
            if (found := bench.only_moving()) is None:
                return None
            rejection = rejection or found

    if rejection is None:
        raise _TrivialCase
    return rejection


class _Bench:
    def __init__(self, submission: Submission, replayer: ReplayerSession, recorded: Recorded) -> None:
        self._submission = submission
        self._rules = submission.problem.spec.rules
        self._recorded = recorded
        self._recording = recorded.steps.recording
        self._replayer = replayer
        self._arguments = recorded.trial.redraw(_DRAW)
        self._answer = submission.answer(self._arguments)
        replayer.prepare(recorded.steps, self._arguments)

    def on_any_values(self, test: Callable[[], Rejection | None]) -> Rejection | None:
        """A draw may leave every kernel nothing to do, as when no element is to be flagged. If the other
        steps only set starting values, that shows nothing. Otherwise the hard values decide."""
        steps = self._recording.steps
        launches = frozenset(number for number, step in enumerate(steps) if isinstance(step, Launch))
        if (rejection := test()) is None or self._spoils(Experiment(skipped=launches)):
            return rejection

        filled = {step.target.buffer for step in steps if isinstance(step, Fill)}
        if len(launches) + len(filled) == len(steps):
            raise _TrivialCase
        return rejection if all(test() for _ in self.each_hard_kind()) else None

    def each_hard_kind(self) -> Iterator[None]:
        """Puts those values in the place of the present ones, since two references may not fit the card."""
        for _, arguments in self._recorded.trial.hard_values():
            del self._answer
            self._arguments, self._answer = arguments, self._submission.answer(arguments)
            yield

    def is_plain_fill(self) -> bool:
        """Where each right output is all zeros or all ones, a stand-in does what any kernel does."""
        expected = (self._answer.expected[output.name] for output in self._submission.problem.spec.outputs)
        return all(
            any(all((chunk == value).all() for (chunk,) in in_chunks(each)) for value in (0, 1))
            for each in expected
        )

    def too_few_launches(self) -> Rejection | None:
        """An idle launch stays out, so that of two which do the same work one counts."""
        if not self._rules.min_launches:
            return None

        needed, idle = 0, dict[int, Launch]()
        for number, step in enumerate(self._recording.steps):
            if not isinstance(step, Launch):
                continue

            if not self._spoils(Experiment(skipped=frozenset([*idle, number]))):
                idle[number] = step
            elif (needed := needed + 1) == self._rules.min_launches:
                return None

        first = next(iter(idle.values()))
        name = self._recording.kernels[first.kernel].name
        message = (
            f"The output is right without this launch of {name}. It depends on {needed} of solve's launches, "
            f"and must depend on at least {self._rules.min_launches}."
        )
        return broken(self._rules, "min_launches", message, first.line)

    def only_moving(self) -> Rejection | None:
        steps, stand_ins = self._recording.steps, StandIns(self._recording, [*self._arguments.slots.values()])
        if copies := self._made_by_torch(stand_ins):
            message = (
                "torch has the right output here, with no kernel's help. Compute some of it in a kernel."
            )
            return broken(self._rules, "min_launches", message, steps[copies[-1][0]].line)

        needed, idle, excuse = 0, set[int](), None
        for number, step in enumerate(steps):
            if not isinstance(step, Launch):
                continue

            without = frozenset([*idle, number])
            if not self._spoils(Experiment(skipped=without)):
                idle.add(number)
            elif found := self._stand_in(number, without, stand_ins.for_launch(number, step)):
                excuse = excuse or (step, found)
            elif (needed := needed + 1) == self._rules.min_launches:
                return None

        if excuse is None:
            return None

        launch, stand_in = excuse
        message = (
            f"The output is right with a plain {stand_in.kind} in place of this launch of "
            f"{self._recording.kernels[launch.kernel].name}. Compute some of it in a kernel."
        )
        return broken(self._rules, "min_launches", message, launch.line)

    def _made_by_torch(self, stand_ins: StandIns) -> list[Insertion]:
        """For each output, the copy of a result of torch's that makes it right, if all have one."""
        outputs, copies = self._submission.problem.spec.outputs, list[Insertion]()

        def makes_right(place: int, copy: Insertion) -> bool:
            result = self._replayer.experiment(self._arguments, stand_ins.without_launches([*copies, copy]))
            return result is not None and self._answer.compare(result.outcome)[place].passed

        # A checker is asked only once the other outputs are right.
        for place, output in sorted(enumerate(outputs), key=lambda pair: pair[1].checker is not None):
            right = (copy for copy in stand_ins.for_output(output.name) if makes_right(place, copy))
            if (found := next(right, None)) is None:
                return []
            copies.append(found)
        return [] if self._spoils(stand_ins.without_launches(copies)) else copies

    def _stand_in(
        self, number: int, skipped: frozenset[int], steps: Iterable[Copy | Fill]
    ) -> Copy | Fill | None:
        tried = ((step, Experiment(skipped=skipped, inserted=((number, step),))) for step in steps)
        return next((step for step, experiment in tried if not self._spoils(experiment)), None)

    def too_little_scratch(self) -> Rejection | None:
        if not (least := self._rules.min_scratch_bytes):
            return None

        limit = evaluate(least, self._arguments.sizes)
        if limit <= 0 or self._passes_on(math.ceil(limit / WORD_BYTES)):
            return None

        message = (
            f"One kernel must write at least {least} = {limit} bytes of scratch that a later one needs. "
            "These kernels write less, or the output does not depend on it."
        )
        return broken(self._rules, "min_scratch_bytes", message, last_line(self._recording))

    def idle_feature(self) -> Rejection | None:
        steps = self._recorded.required_steps
        if not steps or self._spoils(Experiment(skipped=steps)):
            return None

        message = f"The output is right without the kernels that use {FEATURE_NAMES['block_pointers']}."
        return broken(self._rules, "requires", message, self._recording.steps[min(steps)].line)

    def _passes_on(self, words: int) -> bool:
        hits = misses = 0
        whole = None
        while hits < _HITS_TO_PASS and misses < _MISSES_TO_FAIL:
            whole = whole or self._replayer.experiment(self._arguments, Experiment())
            if whole is None or whole.written_words < words:
                return False

            probe = Experiment(spoiled_words=math.ceil(_WORDS_HIT * whole.written_words / words))
            result = self._replayer.experiment(self._arguments, probe)
            is_hit = self._is_spoiled(result)
            hits, misses = hits + is_hit, misses + (not is_hit)

            # After a fault, the new sandbox has yet to learn what is written.
            whole = whole if result else None
        return hits == _HITS_TO_PASS

    def _spoils(self, experiment: Experiment) -> bool:
        return self._is_spoiled(self._replayer.experiment(self._arguments, experiment))

    def _is_spoiled(self, result: ExperimentOutcome | None) -> bool:
        return result is None or not self._answer.admits(result.outcome)
