"""The operations and launches that made some tensors, kept without their memory, to be repeated."""

import itertools
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from grader.dispatching import DispatchMode, tensors_in
from grader.recording.recorder import as_bytes

# `.item()` arrives as either, depending on whether autograd is on.
ITEM = (torch.ops.aten.item.default, torch.ops.aten._local_scalar_dense.default)

_COPIES = ("clone", "_to_copy", "copy_")
_OVERWRITING = ("copy_", "fill_", "zero_", "uniform_", "normal_")

# A checksum's temporaries take 8 bytes for each word.
_WORDS_AT_ONCE = 1 << 22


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
class Launch:
    """A kernel with its grid and numbers, which can be started on other tensors."""

    name: str
    start: Callable[[Sequence[torch.Tensor]], None]
    arguments: Sequence[object]
    """With empty tensors."""

    def __call__(self, *tensors: torch.Tensor) -> list[torch.Tensor]:
        self.start(tensors)
        return []


@dataclass(frozen=True)
class Step:
    name: str
    operation: Any
    arguments: tuple[Sequence[Any], Mapping[str, Any]]
    results: Sequence[Any]
    reads: frozenset[int]
    writes: frozenset[int]
    overwrites: bool = False
    """It works in place, and leaves nothing of what was there."""

    @property
    def operands(self) -> list[View]:
        return [leaf for leaf in tree_leaves(self.arguments) if isinstance(leaf, View)]

    def copied(self) -> View | None:
        """Its source, if it only makes another storage of the same bytes."""
        if self.name not in _COPIES:
            return None

        source, target = self.arguments[0][self.name == "copy_"], self.results[0]
        is_alike = isinstance(source, View) and replace(source, storage=target.storage) == target
        return source if is_alike and target.is_whole else None


class Trace(DispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.steps: list[Step] = []
        self.is_paused = False
        self.parameters: set[int] = set()
        """The storages that have been registered as a module's parameters."""

        self.numbers_read: list[tuple[int, float]] = []
        """What `.item()` has returned, and from which storage."""

        self._numbers: weakref.WeakKeyDictionary[torch.UntypedStorage, int] = weakref.WeakKeyDictionary()
        self._counter = itertools.count()
        self._given: dict[int, torch.Tensor] = {}
        """The storages that no step has made, such as those of `torch.tensor`."""

    @contextmanager
    def pause(self) -> Iterator[None]:
        was_paused, self.is_paused = self.is_paused, True
        try:
            yield
        finally:
            self.is_paused = was_paused

    def __torch_dispatch__(
        self, operation: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if self.is_paused or torch.Tag.inplace_view in operation.tags:
            return operation(*args, **(kwargs or {}))
        return self.operate(operation, args, kwargs or {})

    def operate(self, operation: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        returned = operation(*args, **kwargs)
        if operation in ITEM and isinstance(returned, float):
            self.numbers_read.append((self.view(args[0]).storage, returned))
        elif all(tensor.layout is torch.strided for tensor in tensors_in(args, kwargs, returned)):
            self._note(operation, args, kwargs, returned)
        return returned

    def launch(self, launch: Launch, tensors: Sequence[torch.Tensor]) -> None:
        """A kernel does not say what it writes, so that is found by looking."""
        views = self._views_of(tensors)
        storages = {view.storage: tensor for view, tensor in zip(views, tensors, strict=True)}
        before = {number: checksum_of(storages[number]) for number in storages if not self._is_blank(number)}

        with self.pause():
            launch(*tensors)

        kept = {number for number in before if checksum_of(storages[number]) == before[number]}
        reads = frozenset(storages)

        # It may have written what was there, as by adding zeros or after being tuned.
        if kept == reads:
            kept = set(filter(self._is_presumed_kept, kept))
        self.steps.append(Step(launch.name, launch, (views, {}), (), reads, reads - kept))

    def _is_blank(self, storage: int) -> bool:
        """Such a storage counts as written by any kernel that gets it, which may write what it holds."""
        last = self._last_written_by(storage)
        return "empty" in last or ("zeros" in last and storage not in self.parameters)

    def _last_written_by(self, storage: int) -> str:
        return next((step.name for step in reversed(self.steps) if storage in step.writes), "")

    def _is_presumed_kept(self, storage: int) -> bool:
        """By a kernel that has changed none of its tensors."""
        return storage in self.parameters

    def view(self, tensor: torch.Tensor) -> View:
        storage = tensor.untyped_storage()
        if storage not in self._numbers:
            self._numbers[storage] = next(self._counter)

        is_whole = tensor.nbytes == storage.nbytes()
        place = (tensor.shape, tensor.stride(), int(tensor.storage_offset()))
        return View(self._numbers[storage], tensor.dtype, *place, is_whole)

    def alive(self) -> set[int]:
        return set(self._numbers.values())

    def origins(self, sources: Set[int], candidates: Set[int] = frozenset()) -> dict[int, set[int]]:
        """For each storage, the sources of its values. A candidate that has none is a source too."""
        found: dict[int, set[int]] = {}
        follow_origins(found, self.steps, sources, candidates)
        return {number: behind for number, behind in found.items() if behind}

    def repeat(self, wanted: int, sources: Mapping[int, torch.Tensor]) -> dict[int, torch.Tensor]:
        """A tensor in that storage, made anew from these sources, and in any that is finished on the way."""
        steps = self._steps_for({wanted}, sources.keys())
        writes_left = Counter(number for step in steps for number in step.writes)
        storages = self._given | dict(sources)

        # A plain copy can share its source's memory, unless it is one that `forward` may write to.
        alive = self.alive()
        apart = alive - self.parameters

        # The steps name the device that they ran on, which a virtual GPU would take for the host.
        with self.pause(), torch._C.DisableTorchFunction():
            for step in steps:
                writes_left.subtract(step.writes)
                is_settled = not any(writes_left[number] for number in step.reads | step.writes)
                if (source := step.copied()) and is_settled and apart.isdisjoint(step.writes):
                    storages |= dict.fromkeys(step.writes, storages[source.storage])
                else:
                    _repeat(step, storages, next(iter(sources.values())).device)

        last = {number: step for step in self.steps for number in step.writes}
        finished = {number for step in steps for number in step.writes if last[number] is step}
        return {number: storages[number] for number in finished & alive}

    def _steps_for(self, needed: set[int], sources: Set[int]) -> list[Step]:
        steps = []

        # The places that a later step fills before any reads them.
        covered: set[View] = set()
        for step in reversed(self.steps):
            filled = step.operands[:1] if step.name in _OVERWRITING else []
            if (step.writes & needed) - sources and covered.isdisjoint(filled):
                steps.append(step)
                needed = (needed - step.writes if step.overwrites else needed) | step.reads
                read = {view.storage for view in step.operands[len(filled) :]}
                covered = {view for view in covered.union(filled) if view.storage not in read}
        return steps[::-1]

    def _views_of(self, operands: Sequence[torch.Tensor]) -> list[View]:
        for tensor in operands:
            if tensor.untyped_storage() not in self._numbers:
                self._given[self.view(tensor).storage] = tensor
        return [self.view(tensor) for tensor in operands]

    def _note(self, operation: Any, args: Sequence[Any], kwargs: Mapping[str, Any], returned: Any) -> None:
        operands = self._views_of(tensors_in(args, kwargs))
        written = [
            tensor
            for tensor in tensors_in(returned)
            if operation._schema.is_mutable or tensor.untyped_storage() not in self._numbers
        ]
        if not (writes := frozenset(self.view(tensor).storage for tensor in written)):
            return

        name = operation.overloadpacket.__name__
        takes_only_a_shape = name.endswith("_like") or name.startswith("new_")
        numbers = [] if takes_only_a_shape else [view.storage for view in operands]
        overwrites = name in _OVERWRITING and self.view(args[0]).is_whole and writes.isdisjoint(numbers[1:])

        arguments, results = tree_map_only(torch.Tensor, self.view, ((args, kwargs), tree_leaves(returned)))
        self.steps.append(
            Step(name, operation, arguments, results, frozenset(numbers) - writes, writes, overwrites)
        )


def follow_origins(
    found: dict[int, set[int]], steps: Iterable[Step], sources: Set[int], candidates: Set[int] = frozenset()
) -> None:
    """Brings `found` up to date with further steps."""
    either = sources | candidates
    for step in steps:
        behind = [found.get(number) or {number} & either for number in step.reads - step.writes]
        if isinstance(step.operation, Launch):
            behind += [found.get(number, set()) for number in step.writes]

        for number in step.writes - sources:
            earlier = set() if step.overwrites else found.get(number, set())
            found[number] = earlier.union(*behind)


def checksum_of(tensor: torch.Tensor) -> int:
    """It covers the whole storage, for a copy of which there may be no room, and depends on the order."""
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        data = as_bytes(tensor.untyped_storage())
        end = len(data) // 4 * 4
        parts = (*data[:end].view(torch.int32).split(_WORDS_AT_ONCE), data[end:])
        places = torch.arange(1, max(map(len, parts)) + 1, device=data.device)
        return hash(tuple(int((part * places[: len(part)]).sum()) for part in parts))


def _repeat(step: Step, storages: dict[int, torch.Tensor], device: torch.device) -> None:
    def tensor(view: View) -> torch.Tensor:
        if view.storage in storages:
            return view.within(storages)
        return torch.empty_strided(view.shape, view.strides, dtype=view.dtype, device=device)

    args, kwargs = tree_map_only(View, tensor, step.arguments)
    for view, result in zip(step.results, tree_leaves(step.operation(*args, **kwargs)), strict=True):
        if isinstance(view, View):
            storages.setdefault(view.storage, result)
