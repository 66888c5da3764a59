"""What a problem's reference.py imports. docs/problem-format.md shows how the parts fit."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch

from grader.results import Precision

__all__ = ["Case", "Draw", "Free", "Inputs", "Within", "Work", "WrongOutputError", "require"]

Inputs = Mapping[str, torch.Tensor | bool | int | float | str]


class Draw:
    """The randomness of one case. Tensors are made on `device`.

    A replay makes the case again with new values, but a launcher may have read the scalars and the index
    inputs. So those come from `layout`, which repeats, and everything else from the other methods.
    """

    def __init__(self, layout_seed: int, value_seed: int, device: torch.device) -> None:
        self.device = device
        self.layout = random.Random(layout_seed)
        self.generator = torch.Generator("cpu" if device.type == "meta" else device).manual_seed(value_seed)

    def normal(self, *shape: int) -> torch.Tensor:
        return torch.randn(shape, generator=self.generator, device=self.device)

    def uniform(self, *shape: int, low: float = 0.0, high: float = 1.0) -> torch.Tensor:
        return torch.empty(shape, device=self.device).uniform_(low, high, generator=self.generator)

    def integers(self, *shape: int, low: int, high: int) -> torch.Tensor:
        """int64 values from `low` to `high`, both included."""
        return torch.randint(low, high + 1, shape, generator=self.generator, device=self.device)


class Case:
    """A hidden case: `make(draw, **parameters)` returns its inputs by name.

    Pass `cpu=False` for a case that is too large for the virtual GPU, or `gpu_memory_mb` for one that only a
    card with that much memory can hold.
    """

    def __init__(
        self,
        name: str,
        make: Callable[..., Inputs],
        /,
        *,
        cpu: bool = True,
        gpu_memory_mb: int = 0,
        **parameters: object,
    ):
        self.name = name
        self.cpu = cpu and not gpu_memory_mb
        self.gpu_memory_mb = gpu_memory_mb
        self.make = make
        self.parameters = parameters

    def inputs(self, draw: Draw) -> Inputs:
        return self.make(draw, **self.parameters)


@dataclass(frozen=True)
class Work:
    """The least that any solution does on the benchmark case."""

    flops: int
    bytes_read: int
    bytes_written: int
    precision: Precision | None = None
    """The cheapest that the products may use, if the inputs' dtypes and the tolerance do not tell."""

    is_reducible: bool = False
    """Algebra may save some of the operations and the reads, so only the writes set the floor."""


@dataclass(frozen=True)
class Free:
    """An output of the reference in which a solution may leave anything `where` the mask is true."""

    values: torch.Tensor
    where: torch.Tensor


@dataclass(frozen=True)
class Within:
    """An output of the reference for which `atol` holds, if that is more than the problem's."""

    values: torch.Tensor
    atol: float


class WrongOutputError(Exception):
    """A checker's refusal. The learner is shown the message, and a map of the elements `where` it is true."""

    def __init__(self, message: str, where: torch.Tensor | None = None) -> None:
        super().__init__(message)
        self.where = where


def require(condition: torch.Tensor | bool, message: str) -> None:
    """In a checker, refuse the output unless all of `condition` holds."""
    holds = torch.as_tensor(condition, dtype=torch.bool)
    if not holds.all():
        raise WrongOutputError(message, ~holds)
