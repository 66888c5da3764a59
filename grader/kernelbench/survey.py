"""What a task needs, found by running it on the meta device, where tensors have no memory."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from grader.kernelbench.products import PRODUCTS
from grader.kernelbench.task import OUTPUT, Task


class TaskError(Exception):
    """The task cannot be a problem."""


@dataclass(frozen=True)
class Survey:
    arguments: Mapping[str, Any]
    """The inputs, the weights, and last the output."""

    weight_bytes: int
    intermediate_bytes: int
    """All that the forward allocates, with the output."""

    peak_bytes: int
    """The most of that which is alive at once."""

    workspace_bytes: int
    """For a convolution, cuDNN may copy the operands and the result into another layout."""

    has_products: bool

    @property
    def has_convolutions(self) -> bool:
        return self.workspace_bytes > 0

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: tuple(value.shape) for name, value in self.arguments.items() if torch.is_tensor(value)}

    @property
    def input_bytes(self) -> int:
        """With the weights."""
        return sum(self.arguments[name].nbytes for name in self.shapes if name != OUTPUT)

    @property
    def output_bytes(self) -> int:
        return int(self.arguments[OUTPUT].nbytes)


def survey(task: Task, batch: int | None = None) -> Survey:
    try:
        ast.literal_eval(repr(task.init_arguments))
    except (ValueError, SyntaxError):
        raise TaskError("get_init_inputs returns more than numbers, strings and lists of them") from None

    with torch.device("meta"):
        inputs = task.inputs(batch)
    if OUTPUT in inputs:
        raise TaskError(f"its forward has a parameter named {OUTPUT}, which is the output's name")

    with _Operations() as operations:
        output = task.forward(*inputs.values())

    if operations.is_random:
        raise TaskError("its forward draws random numbers, as dropout does, so it has no one right answer")
    if not isinstance(output, torch.Tensor):
        raise TaskError("its forward returns something other than one tensor")
    return Survey(
        arguments=inputs | {OUTPUT: output},
        weight_bytes=sum(inputs[name].nbytes for name in task.weights),
        intermediate_bytes=operations.allocated,
        peak_bytes=operations.peak,
        workspace_bytes=operations.workspace,
        has_products=operations.has_products,
    )


class _Operations(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.allocated = self.peak = self.workspace = 0
        self.has_products = self.is_random = False
        self._alive = WeakSet[torch.UntypedStorage]()

    def __torch_dispatch__(
        self, operation: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        result = operation(*args, **(kwargs or {}))
        self.has_products |= operation.overloadpacket.__name__ in PRODUCTS
        self.is_random |= torch.Tag.nondeterministic_seeded in operation.tags

        # A view, or an operation in place, allocates nothing.
        operands = {leaf.untyped_storage() for leaf in tree_leaves(args) if torch.is_tensor(leaf)}
        results = {leaf.untyped_storage() for leaf in tree_leaves(result) if torch.is_tensor(leaf)}
        self._alive |= results - operands
        self.allocated += _bytes_in(results - operands)
        self.peak = max(self.peak, _bytes_in(self._alive))
        if operation.overloadpacket.__name__ == "convolution":
            self.workspace = max(self.workspace, _bytes_in(results | operands))
        return result


def _bytes_in(storages: Iterable[torch.UntypedStorage]) -> int:
    return sum(storage.nbytes() for storage in storages)
