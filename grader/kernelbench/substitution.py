"""Gives each operation and kernel what its tensors would hold, had the weights always been this call's.

KernelBench never changes a weight, so an answer may keep what it has made of one, such as a transposed copy.
Here each call has new weights. So a storage that was made of weights alone is made again where a call first
uses it, by all the steps that ever wrote to it. The model is not touched, so it may keep the copy anywhere.
What depends on an input is never made again: an answer that keeps its results is not mended.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

from grader.dispatching import tensors_in
from grader.kernelbench.trace import ITEM, Launch, Step, Trace, checksum_of, follow_origins
from grader.recording.recorder import RuleError
from grader.toolchains.python_frames import current_line

# The origin of whatever the steps cannot make again.
_OUTSIDE = -1

_EXPOSING = ("data_ptr", "cpu", "numpy", "tolist", "__array__")

# Not reshape, contiguous or to, which may copy.
_VIEWS = ("alias", "detach", "narrow", "permute", "select", "slice", "t", "transpose", "view")

_NUMBER_FROM_A_WEIGHT = (
    "ModelNew uses a Python number that it has read from a weight, as by .item() or float(). The weights are "
    "new in each replay, so keep it as a tensor: pass that to the kernel, and read it there with tl.load."
)


class _Exposure(NamedTuple):
    """A copy of weights whose memory the answer can reach without a step, as through a table of pointers."""

    tensor: torch.Tensor
    checksum: int
    steps_before: int


class Substitution(Trace):
    """Until its first call it only traces."""

    def __init__(self) -> None:
        super().__init__()
        self._has_been_called = False
        self._weights: set[int] = set()
        self._outdated: set[int] = set()
        """The storages that this call must not use as they are: the weights, and what was made of them."""

        self._current: dict[int, torch.Tensor] = {}
        """What stands in for those in this call."""

        self._successors: dict[int, torch.Tensor] = {}
        """A stand-in that a call has written to is the storage from then on, or a sum would start afresh."""

        self._older: set[int] = set()
        """The storages that were there before this call."""

        self._outdated_numbers: set[float] = set()
        self._exposures: dict[int, _Exposure] = {}
        self._written_by_kernels: set[int] = set()
        self._origins: dict[int, set[int]] = {}
        self._steps_followed = 0

    def call(
        self, forward: Callable[..., Any], inputs: Sequence[Any], weights: dict[int, torch.Tensor]
    ) -> Any:
        """`weights` are by the storages that they replace."""
        self._has_been_called, steps_before = True, len(self.steps)
        self._weights, self._current = set(weights), dict(weights)
        self._numbers.update({tensor.untyped_storage(): number for number, tensor in weights.items()})
        self._give_up(inputs)
        self._older = self.alive()
        self._outdated = set(filter(self._is_of_weights, self._older))
        self._outdated_numbers = {value for each, value in self.numbers_read if self._is_of_weights(each)}

        try:
            with _Undispatched(self), self:
                result = forward(*inputs)
            result = self._up_to_date(result)
            self._give_up([result, *self._changed_unseen()])
            return result
        finally:
            written = {number for step in self.steps[steps_before:] for number in step.writes} - self._weights
            self._successors |= {number: self._current[number] for number in written & self._current.keys()}
            self._current, self._exposures = {}, {}

    def operate(self, operation: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if operation in ITEM and self._has_been_called and self._is_of_weights(self.view(args[0]).storage):
            raise RuleError("host_read", _NUMBER_FROM_A_WEIGHT, current_line())

        # A view reads nothing, and the step that gets it may fill it.
        name, tensors = operation.overloadpacket.__name__, _dense(args, kwargs)
        if name in _VIEWS and self._waiting(tensors):
            return operation(*args, **kwargs)

        self._refuse_outdated_numbers((args, kwargs))
        self._spare_workspaces(name, tensors)
        return super().operate(operation, *self._up_to_date((args, kwargs)))

    def launch(self, launch: Launch, tensors: Sequence[torch.Tensor]) -> None:
        self._refuse_outdated_numbers(launch.arguments)
        self._spare_workspaces(launch.name, tensors)
        super().launch(launch, self._up_to_date(tensors))
        self._written_by_kernels |= self.steps[-1].writes

    def exposed(self, tensor: torch.Tensor) -> torch.Tensor:
        """For the answer to take its address, or to read it on the host."""
        # Triton takes every argument's address, before the launch shows whether it fills a workspace.
        storage = self.view(tensor).storage
        if storage not in self._weights and storage in self._written_by_kernels:
            return tensor

        tensor = self._stand_in(tensor)
        if storage not in self._weights | self._exposures.keys() and self._is_of_weights(storage):
            self._exposures[storage] = _Exposure(tensor, checksum_of(tensor), len(self.steps))
        return tensor

    def _changed_unseen(self) -> list[torch.Tensor]:
        return [
            tensor
            for storage, (tensor, checksum, steps_before) in self._exposures.items()
            if not any(storage in step.writes for step in self.steps[steps_before:])
            and checksum_of(tensor) != checksum
        ]

    def _up_to_date(self, values: Any) -> Any:
        return tree_map_only(torch.Tensor, self._stand_in, values)

    def _stand_in(self, tensor: torch.Tensor) -> torch.Tensor:
        storage = self._numbers.get(tensor.untyped_storage()) if tensor.layout is torch.strided else None
        stand_ins = self._current if storage in self._outdated else self._successors
        if storage in self._outdated and storage not in self._current:
            self._make_again(storage)

        if storage not in stand_ins or stand_ins[storage].untyped_storage() is tensor.untyped_storage():
            return tensor
        with self.pause(), torch._C.DisableTorchFunction():
            return self.view(tensor).within(stand_ins)

    def _make_again(self, storage: int) -> None:
        weights = {number: self._current[number] for number in self._weights}
        for number, made in self.repeat(storage, weights).items():
            if number in self._outdated and number not in self._current:
                self._current[number] = made
                self._numbers.setdefault(made.untyped_storage(), number)

    def _spare_workspaces(self, name: str, tensors: Sequence[torch.Tensor]) -> None:
        """If the call itself repeats a step that wrote a storage, making it first would double the time."""
        storages = [self._numbers.get(tensor.untyped_storage()) for tensor in tensors]
        for storage in self._waiting(tensors):
            writers = [step for step in self.steps if storage in step.writes]
            if not any(
                step.name == name and [view.storage for view in step.operands] == storages for step in writers
            ):
                continue

            # Filling a part leaves outdated what other steps have put beside it.
            views = [self.view(tensor) for tensor in tensors]
            is_whole = any(view.is_whole for view in views if view.storage == storage)
            if is_whole or all(step.operands == views for step in writers if step.reads):
                self._outdated.remove(storage)

    def _waiting(self, tensors: Sequence[torch.Tensor]) -> set[int]:
        """Those of their storages that are yet to be made again."""
        storages = (self._numbers.get(tensor.untyped_storage()) for tensor in tensors)
        return self._outdated.intersection(storages) - self._current.keys()

    def _refuse_outdated_numbers(self, arguments: object) -> None:
        """Any use of one gives a wrong output. This says why, where the number arrives unchanged."""
        floats = (leaf for leaf in tree_leaves(arguments) if isinstance(leaf, float))
        if self._outdated_numbers and self._outdated_numbers.intersection(floats):
            raise RuleError("host_read", _NUMBER_FROM_A_WEIGHT, current_line())

    def _give_up(self, values: object) -> None:
        """These are not to be made again, nor is what comes of them."""
        storages = frozenset(self.view(tensor).storage for tensor in _dense(values)) - self._weights
        self.steps.append(Step("", None, ((), {}), (), frozenset([_OUTSIDE]), storages))

    def _is_blank(self, storage: int) -> bool:
        """In a call only copies of weights and kept constants are looked at, as the others may be huge."""
        if not self._has_been_called:
            return super()._is_blank(storage)
        if self._is_of_weights(storage):
            return False

        is_constant = storage in self._older and not self._origins.get(storage)
        return not is_constant or "empty" in self._last_written_by(storage)

    def _is_presumed_kept(self, storage: int) -> bool:
        return self._is_of_weights(storage) if self._has_been_called else super()._is_presumed_kept(storage)

    def _is_of_weights(self, storage: int) -> bool:
        follow_origins(self._origins, self.steps[self._steps_followed :], {*self._weights, _OUTSIDE})
        self._steps_followed = len(self.steps)

        behind = self._origins.get(storage, set())
        return storage in self._weights or (bool(behind) and _OUTSIDE not in behind)


class _Undispatched(TorchFunctionMode):
    """The ways to a tensor's memory that are no operations."""

    def __init__(self, substitution: Substitution) -> None:
        super().__init__()
        self._substitution = substitution

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if getattr(function, "__name__", "") in _EXPOSING and not self._substitution.is_paused:
            args = (self._substitution.exposed(args[0]), *args[1:])
        return function(*args, **(kwargs or {}))


def _dense(*values: object) -> list[torch.Tensor]:
    return [tensor for tensor in tensors_in(values) if tensor.layout is torch.strided]
