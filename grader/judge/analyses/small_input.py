"""Cut a hidden case that fails down to a small custom input that fails in the same way.

The case is drawn from a new seed, so the input holds nothing that was graded. Each size in turn is cut to
the least length that still fails and that the problem allows. Then the values lose what decimals they can.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import torch
from pydantic import JsonValue

from grader.authoring import Inputs
from grader.cancellation import raise_if_cancelled
from grader.judge.analyses.probe import Probe
from grader.judge.cases.arguments import Arguments, bind, from_lists
from grader.judge.cases.custom import is_allowed
from grader.judge.cases.trials import Trial
from grader.judge.checks.answer import as_json
from grader.judge.rejection import Rejection
from grader.judge.sessions.reports import FINDINGS
from grader.problems.pasted import MAX_ELEMENTS
from grader.problems.sizes import evaluate
from grader.problems.spec import Spec
from grader.results import Mismatch

_SHORT_LENGTHS = (1, 32)

# Mistakes begin at a block's edge, or just past it.
_LENGTHS = sorted({(1 << power) + extra for power in range(24) for extra in (0, 1)} | {MAX_ELEMENTS - 1})


@dataclass(frozen=True)
class _Failing:
    arguments: Arguments
    rejection: Rejection


class Search:
    """May be interrupted at any point: `inputs` gives the best so far."""

    def __init__(self, probe: Probe, rejection: Rejection, model: Probe | None) -> None:
        """The `model` says which inputs are allowed, in a problem that has no `check`."""
        self._probe = probe
        self._model = model
        self._spec = probe.submission.problem.spec
        self._rejection = rejection
        self._best: _Failing | None = None

    @property
    def inputs(self) -> dict[str, JsonValue] | None:
        if self._best is None or _largest_tensor(self._best.arguments) > MAX_ELEMENTS:
            return None
        return {
            name: as_json(value) if isinstance(value, torch.Tensor) else value
            for name, value in self._best.arguments.inputs.items()
        }

    def run(self, trials: Iterable[Trial]) -> None:
        """Each trial is the failing case, from another seed."""
        starts = (inputs for trial in trials for inputs in _starts(trial))
        if not any(self._try(_as_custom(self._spec, inputs)) for inputs in starts):
            return

        sizes = None
        while self._best is not None and sizes != self._best.arguments.sizes:
            sizes = self._best.arguments.sizes
            for size in sorted(sizes, key=sizes.__getitem__, reverse=True):
                any(map(self._try, _shorter(self._spec, self._best, size)))

        assert self._best is not None
        any(self._try(_rounded(self._best.arguments.inputs, decimals)) for decimals in range(4))

    def _try(self, inputs: Inputs) -> bool:
        raise_if_cancelled()
        try:
            arguments = bind(self._spec, inputs)
        except ValueError:
            return False

        is_empty = any(0 in slot.shape for slot in arguments.slots.values())
        if is_empty or not is_allowed(self._probe.submission.reference, arguments):
            return False

        needs_replay = self._rejection.reason in FINDINGS or self._rejection.failure.rule is not None
        rejection = self._probe.failure(arguments, replayed=needs_replay)
        if rejection is None or not _is_same_failure(rejection, self._rejection):
            return False
        if self._model is not None and self._model.failure(arguments) is not None:
            return False

        self._best = _Failing(arguments, rejection)
        return True


def _starts(trial: Trial) -> Iterator[Inputs]:
    """The examples' sizes come first, since they may be the only small ones that a problem allows."""
    for drawn in itertools.chain([trial.first], (values for _, values in trial.hard_values())):
        yield from _like_examples(trial.spec, drawn.inputs, drawn.sizes)
        if trial.is_small:
            yield drawn.inputs
            continue

        # The whole is too large for the virtual GPU, so one size at a time stays long.
        for long, short in itertools.product(drawn.sizes, _SHORT_LENGTHS):
            sizes = {
                size: min(length, MAX_ELEMENTS if size == long else short)
                for size, length in drawn.sizes.items()
            }
            yield _cut(trial.spec, drawn.inputs, sizes, {})


def _is_same_failure(found: Rejection, original: Rejection) -> bool:
    if (found.verdict, found.failure.rule) != (original.verdict, original.failure.rule):
        return False
    if found.reason is not None or original.reason is not None:
        return (found.reason, found.failure.line) == (original.reason, original.failure.line)

    # A search for the smallest would otherwise end on an error that another device may round away.
    return _excess(found.failure.mismatch) >= min(2, (1 + _excess(original.failure.mismatch)) / 2)


def _excess(mismatch: Mismatch | None) -> float:
    """The worst error, as a multiple of the allowed one."""
    if mismatch is None or not mismatch.worst.allowed_error:
        return math.inf
    excess = abs(float(mismatch.worst.got) - float(mismatch.worst.expected)) / mismatch.worst.allowed_error
    return math.inf if math.isnan(excess) else excess


def _largest_tensor(arguments: Arguments) -> int:
    return max(math.prod(slot.shape) for slot in arguments.slots.values())


def _as_custom(spec: Spec, inputs: Inputs) -> Inputs:
    """A custom input is finite and contiguous, and has the first of its argument's dtypes."""
    inputs = {
        name: _packed(value) if isinstance(value, torch.Tensor) else value for name, value in inputs.items()
    }
    dtypes = {tensor.name: getattr(torch, tensor.dtypes[0]) for tensor in spec.tensors}
    return {
        name: value.double().nan_to_num(0, 0, 0).to(dtypes[name])
        if isinstance(value, torch.Tensor) and value.is_floating_point()
        else value
        for name, value in inputs.items()
    }


def _packed(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.clone(memory_format=torch.contiguous_format)


def _rounded(inputs: Inputs, decimals: int) -> Inputs:
    return {
        name: (value.double().round(decimals=decimals) + 0.0).to(value.dtype)
        if isinstance(value, torch.Tensor) and value.is_floating_point()
        else value
        for name, value in inputs.items()
    }


def _like_examples(spec: Spec, inputs: Inputs, sizes: Mapping[str, int]) -> Iterator[Inputs]:
    """The drawn values in each example's shapes, with the example's indices and whole numbers."""
    indices = {tensor.name for tensor in spec.tensors if tensor.index}
    for example in spec.examples:
        given = bind(spec, from_lists(spec, example.inputs, torch.device("cpu")))
        if all(given.sizes[size] <= length for size, length in sizes.items()):
            kept = {
                name: value for name, value in given.inputs.items() if name in indices or type(value) is int
            }
            yield {**_cut(spec, inputs, given.sizes, {}), **kept}


def _shorter(spec: Spec, failing: _Failing, size: str) -> Iterator[Inputs]:
    """Shortest first: the start of the axis, and the stretch of it that holds the worst element."""
    inputs, sizes = failing.arguments.inputs, failing.arguments.sizes
    worst = _worst_index(spec, failing.rejection.failure.mismatch, size)

    for length in (length for length in _LENGTHS if length < sizes[size]):
        for start in sorted({0, min(worst - worst % length, sizes[size] - length)}):
            cut = _cut(spec, inputs, {**sizes, size: length}, {size: start})
            yield cut
            yield from _with_positions_inside(spec, cut, length, sizes[size])


def _worst_index(spec: Spec, mismatch: Mismatch | None, size: str) -> int:
    for output in spec.outputs:
        if mismatch is not None and output.name == mismatch.argument and size in output.shape:
            return mismatch.worst.index[output.shape.index(size)]
    return 0


def _cut(spec: Spec, inputs: Inputs, sizes: Mapping[str, int], starts: Mapping[str, int]) -> Inputs:
    ends = {size: length + starts.get(size, 0) for size, length in sizes.items()}
    cut = {**inputs, **{name: sizes[name] for name in spec.scalar_sizes}}
    for tensor in spec.tensors:
        if isinstance(value := inputs.get(tensor.name), torch.Tensor):
            with suppress(ValueError):
                axes = [(evaluate(axis, ends), evaluate(axis, sizes)) for axis in tensor.shape]
                cut[tensor.name] = _packed(value[tuple(slice(end - length, end) for end, length in axes)])
    return cut


def _with_positions_inside(spec: Spec, inputs: Inputs, length: int, old_length: int) -> Iterator[Inputs]:
    """An index or a whole number that lay within the axis may be a position on it, or a count."""
    indices = {tensor.name for tensor in spec.tensors if tensor.index}
    for most in (length, length - 1):
        moved: dict[str, torch.Tensor | int] = {}
        for name, value in inputs.items():
            if type(value) is int and most < value <= old_length:
                moved[name] = most
            elif name in indices and isinstance(value, torch.Tensor) and most < value.max() <= old_length:
                moved[name] = value.clamp(max=most)
        if moved:
            yield {**inputs, **moved}
