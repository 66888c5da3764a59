"""An answer's model, called with the reference's weights in place of its own.

KernelBench never changes a weight, so an answer may keep what it has made of one, such as a transposed copy.
Here each call has new weights. So those tensors are made again, as steps of the call. That must not mend an
answer that keeps its results, so the first call shows whether anything else writes to them.
"""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch.func import functional_call

from grader.dispatching import tensors_in
from grader.kernelbench.own_weights import OwnWeights
from grader.kernelbench.trace import Trace


class AnswerModel:
    def __init__(self, build: Callable[[], torch.nn.Module]) -> None:
        self._own = OwnWeights(build)
        self._model = self._own.model
        self._as_built = {module: _copied(vars(module)) for module in self._model.modules()}

        self._has_run = False
        self._written_by_forward: set[str] = set()
        self._caches_weights = False

    def __call__(self, inputs: Sequence[Any], given: Mapping[str, torch.Tensor]) -> object:
        with torch.no_grad():
            weights = self._own.following(given, left_alone=self._written_by_forward)
            if self._has_run:
                result = functional_call(self._model, weights, tuple(inputs))
            else:
                result = self._first_call(inputs, given, weights)

        if self._caches_weights:
            for module, attributes in self._as_built.items():
                module.__dict__ = _copied(attributes)
        return result

    def _first_call(
        self, inputs: Sequence[Any], given: Mapping[str, torch.Tensor], weights: dict[str, torch.Tensor]
    ) -> object:
        # `forward` can put other tensors into the dict, and other data into its tensors.
        passed = {path: tensor.detach() for path, tensor in weights.items()}
        with Trace() as trace:
            result = functional_call(self._model, weights, tuple(inputs))

        with _unrecorded():
            self._written_by_forward = _differing(passed, self._own.following(given))
            self._caches_weights = self._keeps_only_weights(trace, inputs, list(passed.values()), result)
        self._has_run = True
        return result

    def _keeps_only_weights(
        self, trace: Trace, inputs: Sequence[Any], weights: Sequence[torch.Tensor], result: object
    ) -> bool:
        """Whether `forward` has stored something made of weights, and nothing else that it computed."""

        def by_storage(values: object) -> dict[int, torch.Tensor]:
            dense = (tensor for tensor in tensors_in(values) if tensor.layout is torch.strided)
            return {trace.view(tensor).storage: tensor for tensor in dense}

        sources, written = by_storage(weights), trace.written()
        arguments = sources.keys() | by_storage(inputs).keys()
        origins = trace.origins(arguments, written)

        held = by_storage([vars(module) for module in self._model.modules()])
        counters = by_storage(list(self._as_built.values())).keys() - origins.keys()
        kept = {storage: held[storage] for storage in (held.keys() & (arguments | written)) - counters}
        if not kept or held.keys() & by_storage(result).keys():
            return False
        if any(origins.get(storage, {storage}) - sources.keys() for storage in kept):
            return False

        # The trace does not see what kernels write.
        views = {storage: trace.view(tensor) for storage, tensor in kept.items()}
        return not _differing(kept, trace.repeat(views, sources))


@contextmanager
def _unrecorded() -> Iterator[None]:
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        yield


def _differing(tensors: Mapping[Any, torch.Tensor], others: Mapping[Any, torch.Tensor]) -> set[Any]:
    def bits(tensor: torch.Tensor) -> torch.Tensor:
        return tensor.contiguous().view(-1).view(torch.uint8)

    return {key for key, tensor in tensors.items() if not bits(tensor).equal(bits(others[key]))}


def _copied(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """With new lists and dicts, around the same tensors and layers."""
    return {
        name: copy.copy(value) if isinstance(value, list | dict) else value
        for name, value in attributes.items()
    }
