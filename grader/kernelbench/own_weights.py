"""Which of the tensors that an answer's constructor leaves are weights, and which it has made of weights."""

from collections.abc import Callable, Mapping

import torch
from torch.nn.modules.module import register_module_parameter_registration_hook

from grader.kernelbench.trace import Launch, Trace, View
from grader.kernelbench.weights import pair_weights, weights_of


class OwnWeights:
    def __init__(self, build: Callable[[], torch.nn.Module], trace: Trace) -> None:
        self._trace = trace
        self._paths: dict[View, str] | None = None

        # The constructor may drop a layer once it has copied its weights.
        registered: dict[torch.Tensor, View] = {}

        def note(_module: torch.nn.Module, _name: str, parameter: torch.Tensor) -> None:
            registered.setdefault(parameter, trace.view(parameter))
            trace.parameters.add(registered[parameter].storage)

        with register_module_parameter_registration_hook(note), trace:
            self.model = build()

        held = {path: each for path, each in weights_of(self.model).items() if each.layout is torch.strided}
        self._held = {path: trace.view(tensor) for path, tensor in held.items()}
        self._parts = {view: held[path].detach() for path, view in self._held.items() if not view.is_whole}
        self._as_registered = {view.storage: view for view in reversed(registered.values())}
        self._rearranged = self._find_rearranged()

        views = (*map(trace.view, (*self.model.parameters(), *registered)), *registered.values())
        self._parameters = {
            view.storage: view for view in reversed(views) if view.is_whole and not self._is_transposed(view)
        }
        trace.parameters |= self._parameters.keys()

        # A parameter that has been moved, converted or scaled in its place is still that weight.
        derived = trace.origins(set(), self._parameters.keys())
        self._moves = {
            first: last
            for parameter, first in registered.items()
            if (last := trace.view(parameter)).storage != first.storage
            and (last.shape == first.shape and self._may_be_a_weight(last) and first.storage not in derived)
        }

    def replaced_by(self, given: Mapping[str, torch.Tensor]) -> dict[int, torch.Tensor]:
        """For the storage of each of the answer's weights, a tensor in one that has the reference's."""
        if self._paths is None:
            self._paths = self._paired(given)

        # A storage that holds more than the weight stays, and gets a copy.
        return {
            view.storage: view.like(given[path])
            if view.is_whole
            else self._parts[view].copy_(given[path].view(view.shape))
            for view, path in self._paths.items()
        }

    def _paired(self, given: Mapping[str, torch.Tensor]) -> dict[View, str]:
        weights = self._weights(given)
        shapes = {name: view.shape for name, view in weights.items()}
        pairs = pair_weights(shapes, {path: tensor.shape for path, tensor in given.items()})

        paths = {weights[name]: path for name, path in pairs.items()}
        return {first: paths[last] for first, last in self._moves.items() if last in paths} | paths

    def _weights(self, given: Mapping[str, torch.Tensor]) -> dict[str, View]:
        """In the model's order, and by their paths where the name may help to pair them."""
        # One with a weight's name and shape is that weight, even if it was computed from another.
        names = {
            view.storage: path
            for path, view in self._held.items()
            if path in given and view.shape == given[path].shape and self._may_be_a_weight(view)
        }
        originals = self._parameters | {storage: self._held[path] for storage, path in names.items()}
        moved_to = {first.storage: last.storage for first, last in self._moves.items()}
        origins = self._trace.origins({*names, *moved_to.values()}, originals.keys())

        weights: dict[str, View] = {}

        def add_those_behind(number: int) -> bool:
            behind = origins.get(number) or {number} & originals.keys()
            for storage in sorted(moved_to.get(each, each) for each in behind):
                weights.setdefault(names.get(storage, f"storage {storage}"), originals[storage])
            return bool(behind)

        for path, view in self._held.items():
            if not add_those_behind(view.storage):
                weights[path] = view

        # A list or a closure may hold all that is left of a layer.
        for storage in sorted(self._trace.alive()):
            add_those_behind(storage)
        return weights

    def _may_be_a_weight(self, view: View) -> bool:
        return view.is_whole and view.storage not in self._rearranged and not self._is_transposed(view)

    def _is_transposed(self, view: View) -> bool:
        """It is a parameter with two axes of one size swapped, which its shape does not show."""
        first = self._as_registered.get(view.storage, view)
        strides = zip(view.shape, view.strides, first.strides, strict=False)
        return view.shape == first.shape and any(size > 1 and own != other for size, own, other in strides)

    def _find_rearranged(self) -> set[int]:
        """The storages that come of a parameter by a transposition or a kernel, as no initialisation does."""
        found: set[int] = set()
        for step in self._trace.steps:
            read = [view for view in step.operands if view.storage in step.reads - step.writes]
            is_kernel = isinstance(step.operation, Launch)
            if any(is_kernel or view.storage in found or self._is_transposed(view) for view in read):
                found |= step.writes
            elif step.overwrites:
                found -= step.writes
        return found
