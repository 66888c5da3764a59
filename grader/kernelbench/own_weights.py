"""Which of the tensors that an answer's constructor leaves are weights, and which it has made of weights."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass

import torch
from torch.nn.modules.module import register_module_parameter_registration_hook

from grader.kernelbench.trace import Trace, View
from grader.kernelbench.weights import pair_weights, weights_of


@dataclass(frozen=True)
class _Lineage:
    weights: dict[str, View]
    """In the model's order, and by their paths where the name may help to pair them."""

    made_of: dict[str, set[int]]
    """For each path, the storages of the weights that it follows. Empty if it is paired as it is."""


class OwnWeights:
    def __init__(self, build: Callable[[], torch.nn.Module]) -> None:
        self._trace = trace = Trace()

        # The constructor may drop a layer once it has copied its weights.
        registered: dict[torch.Tensor, View] = {}

        def note(_module: torch.nn.Module, _name: str, parameter: torch.Tensor) -> None:
            registered.setdefault(parameter, trace.view(parameter))

        with register_module_parameter_registration_hook(note), trace:
            self.model = build()

        held = {path: each for path, each in weights_of(self.model).items() if each.layout is torch.strided}
        self._held = {path: trace.view(tensor) for path, tensor in held.items()}
        self._buffers = {path for path, tensor in held.items() if not isinstance(tensor, torch.nn.Parameter)}

        views = (*map(trace.view, (*self.model.parameters(), *registered)), *registered.values())
        self._parameters = {view.storage: view for view in reversed(views) if view.is_whole}

        # A parameter that has been moved, converted or scaled in its place is still that weight.
        derived = trace.origins(set(), self._parameters.keys())
        self._moves = {
            first: last
            for parameter, first in registered.items()
            if (last := trace.view(parameter)).storage != first.storage
            and (last.shape == first.shape and last.is_whole and first.storage not in derived)
        }

    def following(
        self, given: Mapping[str, torch.Tensor], left_alone: Set[str] = frozenset()
    ) -> dict[str, torch.Tensor]:
        """By their paths, the values that the model's tensors would have with the reference's weights."""
        lineage = self._lineage(given)
        shapes = {name: view.shape for name, view in lineage.weights.items()}
        pairs = pair_weights(shapes, {path: tensor.shape for path, tensor in given.items()})

        values, sources = {}, {}
        for name, path in pairs.items():
            view = lineage.weights[name]
            values[name] = sources[view.storage] = view.like(given[path])
            sources |= {
                first.storage: first.like(given[path]) for first, last in self._moves.items() if last == view
            }

        remade = {
            path: self._held[path]
            for path, storages in lineage.made_of.items()
            if storages & sources.keys() and path not in left_alone
        }

        # `forward` may write to a buffer, and the weight that it is a copy of is an input.
        apart = {view.storage for path, view in remade.items() if path in self._buffers}
        as_they_are = {name: value for name, value in values.items() if lineage.made_of.get(name) == set()}
        return as_they_are | self._trace.repeat(remade, sources, apart)

    def _lineage(self, given: Mapping[str, torch.Tensor]) -> _Lineage:
        # One with a weight's name and shape is that weight, however it was made.
        names = {
            view.storage: path
            for path, view in self._held.items()
            if path in given and view.shape == given[path].shape and view.is_whole
        }
        originals = self._parameters | {storage: self._held[path] for storage, path in names.items()}
        moved_to = {first.storage: last.storage for first, last in self._moves.items()}
        origins = self._trace.origins({*names, *moved_to.values()}, originals.keys())

        lineage = _Lineage({}, {})
        for path, view in self._held.items():
            behind = origins.get(view.storage) or {view.storage} & originals.keys()
            lineage.made_of[path] = {moved_to.get(storage, storage) for storage in behind}

            if not behind:
                lineage.weights[path] = view
            for storage in sorted(lineage.made_of[path]):
                lineage.weights.setdefault(names.get(storage, f"storage {storage}"), originals[storage])
        return lineage
