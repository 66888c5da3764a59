"""Name a mistake by the wrong sample whose output the submission's matches.

Both are called on the same cases, each with two sets of values. Those are the same for every submission, so a
sample's outputs are computed once. Nothing of a sample but the name of its mistake leaves this module.
"""

import contextvars
import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial

import torch

from grader.authoring import Inputs
from grader.errors import Cancelled
from grader.judge.analyses.probe import Probe, sample_probe
from grader.judge.analyses.second_case import other_values
from grader.judge.background import Background
from grader.judge.cases.arguments import Arguments
from grader.judge.cases.staging import Outcome
from grader.judge.cases.trials import Trial, hidden_trials
from grader.judge.checks.answer import Answer
from grader.judge.checks.causes import is_varied
from grader.judge.checks.compare import EXACT, Comparison
from grader.judge.rejection import Rejection
from grader.judge.submission import Submission
from grader.problems.mistakes import Mistake
from grader.results import Verdict
from grader.sandbox.cgroup import usable_cores

_SEED = "known mistakes"
_FURTHER_CASES = 2
_LEAST_ELEMENTS, _MOST_ELEMENTS = 64, 1 << 17
_MOST_THREADS = 8
_ENTRY_BYTES, _MOST_REMEMBERED_BYTES = 8 << 10, 32 << 20

# How far apart the two outputs may be, as a share of the submission's error, and of the sample's output.
_SHARE_OF_ERROR, _SHARE_OF_OUTPUT = 0.1, 0.02


@dataclass(frozen=True)
class _WrongCall:
    arguments: Arguments
    answer: Answer
    comparisons: Sequence[Comparison]


def known_mistake(learner: Probe, failing: Trial) -> Mistake | None:
    """If several samples match, the next case must tell them apart."""
    with ExitStack() as probes:
        samples = {probes.enter_context(probe): mistake for probe, mistake in _wrong_samples(learner)}
        suspects = list(samples)
        for trial in _cases(learner.submission, failing) if samples else ():
            if calls := _wrong_calls(learner, trial):
                matching = _matching(suspects, calls)
                if len({samples[probe] for probe in matching}) == 1:
                    return samples[matching[0]]
                suspects = matching or suspects
    return None


def _wrong_samples(learner: Probe) -> Iterator[tuple[Probe, Mistake]]:
    problem, language = learner.submission.problem, learner.submission.language
    for sample in problem.samples():
        is_wanted = sample.verdict is Verdict.WRONG_ANSWER and sample.language is language
        if is_wanted and (mistake := sample.mistake):
            yield sample_probe(learner.machine, problem, sample), mistake


def _cases(submission: Submission, failing: Trial) -> Iterator[Trial]:
    """The failing one, then the smallest for each way of drawing values, with the commonest way last.

    How wrong a mistake is often depends on the block size. On extreme values it tends not to.
    """
    if failing.is_visible:
        yield failing

    spec, reference = submission.problem.spec, submission.reference
    makers = {case.name: case.make for case in reference.cases}
    trials = [trial for trial in hidden_trials(spec, reference, _SEED, torch.device("cpu")) if trial.is_small]
    yield from (trial for trial in trials if trial.name == failing.name)

    smallest: dict[Callable[..., Inputs], Trial] = {}
    for trial in trials:
        if _LEAST_ELEMENTS <= trial.first.elements <= _MOST_ELEMENTS and trial.name != failing.name:
            smallest.setdefault(makers[trial.name], trial)
    yield from [smallest[make] for make in sorted(smallest, key=[*makers.values()].count)][:_FURTHER_CASES]


def _wrong_calls(learner: Probe, trial: Trial) -> list[_WrongCall]:
    """Empty unless both are wrong in a way that could tell one mistake from another."""
    calls = []
    for arguments in (trial.first, other_values(learner.submission, trial)):
        if arguments is None:
            return []

        try:
            outcome = learner.call(arguments).outcome
        except Rejection:
            return []

        answer = learner.submission.answer(arguments)
        comparisons = answer.compare(outcome)
        if not any(not each.passed and is_varied(each.got[~each.untouched]) for each in comparisons):
            return []
        calls.append(_WrongCall(arguments, answer, comparisons))
    return calls


def _matching(samples: Sequence[Probe], calls: Sequence[_WrongCall]) -> list[Probe]:
    """When the time is up, those that have matched so far."""

    def matches(sample: Probe) -> bool:
        with suppress(Cancelled):
            return all(_agrees(call, _outcomes.of(sample, call.arguments)) for call in calls)
        return False

    with Background[bool](min(usable_cores(), _MOST_THREADS)) as threads:
        answers = [threads.submit(partial(contextvars.copy_context().run, matches, each)) for each in samples]
        return [sample for sample, answer in zip(samples, answers, strict=True) if answer.result()]


def _agrees(call: _WrongCall, sample: Outcome | None) -> bool:
    return sample is not None and all(map(is_alike, call.comparisons, call.answer.compare(sample)))


def is_alike(comparison: Comparison, theirs: Comparison) -> bool:
    """Whether the sample's output is right as the submission's is, or wrong in the same way."""
    if comparison.passed or theirs.passed:
        return comparison.passed and theirs.passed

    got, other, expected = comparison.got.double(), theirs.got.double(), comparison.expected.double()
    if comparison.tolerance == EXACT:
        return bool(torch.isclose(got, other, rtol=0, atol=0, equal_nan=True).all())

    is_finite = got.isfinite()
    if not (torch.equal(is_finite, other.isfinite()) and torch.equal(comparison.untouched, theirs.untouched)):
        return False

    allowed = comparison.tolerance.atol + comparison.tolerance.rtol * expected.abs()

    def size(values: torch.Tensor) -> float:
        return float((values / allowed)[is_finite].nan_to_num(0, 0, 0).norm())

    if not (comparison.wrong & is_finite).any():
        return not (theirs.wrong & is_finite).any()
    return size(got - other) <= min(_SHARE_OF_ERROR * size(got - expected), _SHARE_OF_OUTPUT * size(other))


class _Outcomes:
    """What each sample made of each set of values. The oldest are forgotten first."""

    def __init__(self) -> None:
        self._known: OrderedDict[bytes, tuple[Outcome | None, int]] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, sample: Probe, arguments: Arguments) -> Outcome | None:
        key = _key(sample, arguments)
        with self._lock:
            if key in self._known:
                self._known.move_to_end(key)
                return self._known[key][0]

        try:
            outcome = sample.call(arguments).outcome
        except Rejection as rejection:
            # A limit may have been met only because the machine was busy.
            if rejection.reason is None:
                return None
            outcome = None

        with self._lock:
            outputs = outcome.outputs.values() if outcome else ()
            self._known[key] = outcome, _ENTRY_BYTES + sum(output.nbytes for output in outputs)
            while sum(size for _, size in self._known.values()) > _MOST_REMEMBERED_BYTES:
                self._known.popitem(last=False)
        return outcome


def _key(sample: Probe, arguments: Arguments) -> bytes:
    problem, source = sample.submission.problem, sample.submission.source
    digest = hashlib.sha256(
        repr((problem.version, source, sample.machine.device.choice, arguments.layout)).encode()
    )
    for value in arguments.inputs.values():
        if isinstance(value, torch.Tensor):
            digest.update(value.reshape(-1).contiguous().view(torch.uint8).numpy().tobytes())
    return digest.digest()


_outcomes = _Outcomes()
