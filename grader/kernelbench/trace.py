"""The torch operations that made some tensors, kept without their memory, to be repeated on other values."""

import itertools
import weakref
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from grader.dispatching import DispatchMode, tensors_in

_COPIES = ("clone", "_to_copy", "copy_")
_OVERWRITING = ("copy_", "fill_", "zero_", "uniform_", "normal_")

Key = TypeVar("Key")


@dataclass(frozen=True)
class View:
    """A tensor's place in a numbered storage."""

    storage: int
    dtype: torch.dtype
    shape: torch.Size
    strides: tuple[int, ...]
    offset: int
    is_whole: bool
    """It is all of the storage, with its axes in any order."""

    def within(self, storages: Mapping[int, torch.Tensor]) -> torch.Tensor:
        """`storages` has any tensor in each."""
        start = storages[self.storage]
        start = start if start.dtype == self.dtype else start.flatten().view(self.dtype)
        return start.as_strided(self.shape, self.strides, self.offset)

    def like(self, values: torch.Tensor) -> torch.Tensor:
        """The values in this shape, dtype and, if it is whole, layout. It copies only if it must."""
        values = values.view(self.shape)
        strides = zip(self.shape, self.strides, values.stride(), strict=True)
        if self.is_whole and any(size > 1 and own != other for size, own, other in strides):
            return values.new_empty_strided(self.shape, self.strides, dtype=self.dtype).copy_(values)
        return values.to(self.dtype)


@dataclass(frozen=True)
class _Step:
    operation: Any
    arguments: tuple[Sequence[Any], Mapping[str, Any]]
    results: Sequence[Any]
    reads: frozenset[int]
    writes: frozenset[int]
    overwrites: bool
    """It works in place, and leaves nothing of what was there."""

    def copied(self) -> View | None:
        """Its source, if it only makes another storage of the same bytes."""
        if (name := self.operation.overloadpacket.__name__) not in _COPIES:
            return None

        source, target = self.arguments[0][name == "copy_"], self.results[0]
        is_alike = isinstance(source, View) and replace(source, storage=target.storage) == target
        return source if is_alike and target.is_whole else None


class Trace(DispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self._numbers: weakref.WeakKeyDictionary[torch.UntypedStorage, int] = weakref.WeakKeyDictionary()
        self._counter = itertools.count()
        self._steps: list[_Step] = []
        self._given: dict[int, torch.Tensor] = {}
        """The storages that no step has made, such as those of `torch.tensor`."""

    def __torch_dispatch__(
        self, operation: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        returned = operation(*args, **kwargs)

        is_dense = all(tensor.layout is torch.strided for tensor in tensors_in(args, kwargs, returned))
        if is_dense and torch.Tag.inplace_view not in operation.tags:
            self._note(operation, args, kwargs, returned)
        return returned

    def view(self, tensor: torch.Tensor) -> View:
        storage = tensor.untyped_storage()
        if storage not in self._numbers:
            self._numbers[storage] = next(self._counter)

        is_whole = tensor.nbytes == storage.nbytes()
        place = (tensor.shape, tensor.stride(), int(tensor.storage_offset()))
        return View(self._numbers[storage], tensor.dtype, *place, is_whole)

    def written(self) -> set[int]:
        return {number for step in self._steps for number in step.writes}

    def origins(self, sources: Set[int], candidates: Set[int] = frozenset()) -> dict[int, set[int]]:
        """For each storage, the sources of its values. A candidate that has none is a source too."""
        found: dict[int, set[int]] = {}
        either = sources | candidates
        for step in self._steps:
            behind = [found.get(number) or {number} & either for number in step.reads]
            for number in step.writes - sources:
                earlier = set() if step.overwrites else found.get(number, set())
                found[number] = earlier.union(*behind)
        return {number: behind for number, behind in found.items() if behind}

    def repeat(
        self, wanted: Mapping[Key, View], sources: Mapping[int, torch.Tensor], apart: Set[int] = frozenset()
    ) -> dict[Key, torch.Tensor]:
        """Made anew from these sources. A plain copy shares its source's memory, unless it is `apart`."""
        steps = self._steps_for({view.storage for view in wanted.values()}, sources.keys())
        writes_left = Counter(number for step in steps for number in step.writes)
        storages = self._given | dict(sources)

        # The steps name the device that they ran on, which a virtual GPU would take for the host.
        with torch._C.DisableTorchFunction():
            for step in steps:
                writes_left.subtract(step.writes)
                is_settled = not any(writes_left[number] for number in step.reads | step.writes)
                if (source := step.copied()) and is_settled and apart.isdisjoint(step.writes):
                    storages |= dict.fromkeys(step.writes, storages[source.storage])
                else:
                    _repeat(step, storages, next(iter(sources.values())).device)
            return {key: view.within(storages) for key, view in wanted.items()}

    def _steps_for(self, needed: set[int], sources: Set[int]) -> list[_Step]:
        steps = []
        for step in reversed(self._steps):
            if (step.writes & needed) - sources:
                steps.append(step)
                needed = (needed - step.writes if step.overwrites else needed) | step.reads
        return steps[::-1]

    def _note(self, operation: Any, args: Sequence[Any], kwargs: Mapping[str, Any], returned: Any) -> None:
        operands = tensors_in(args, kwargs)
        for tensor in operands:
            if tensor.untyped_storage() not in self._numbers:
                self._given[self.view(tensor).storage] = tensor

        written = [
            tensor
            for tensor in tensors_in(returned)
            if operation._schema.is_mutable or tensor.untyped_storage() not in self._numbers
        ]
        if not (writes := frozenset(self.view(tensor).storage for tensor in written)):
            return

        name = operation.overloadpacket.__name__
        takes_only_a_shape = name.endswith("_like") or name.startswith("new_")
        numbers = [] if takes_only_a_shape else [self.view(tensor).storage for tensor in operands]
        overwrites = name in _OVERWRITING and self.view(args[0]).is_whole and writes.isdisjoint(numbers[1:])

        arguments, results = tree_map_only(torch.Tensor, self.view, ((args, kwargs), tree_leaves(returned)))
        self._steps.append(
            _Step(operation, arguments, results, frozenset(numbers) - writes, writes, overwrites)
        )


def _repeat(step: _Step, storages: dict[int, torch.Tensor], device: torch.device) -> None:
    def tensor(view: View) -> torch.Tensor:
        if view.storage in storages:
            return view.within(storages)
        return torch.empty_strided(view.shape, view.strides, dtype=view.dtype, device=device)

    args, kwargs = tree_map_only(View, tensor, step.arguments)
    for view, result in zip(step.results, tree_leaves(step.operation(*args, **kwargs)), strict=True):
        if isinstance(view, View):
            storages.setdefault(view.storage, result)
