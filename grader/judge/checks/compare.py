"""Compare one output with its reference."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from grader.devices.arena import INTEGERS
from grader.problems.spec import DType, Spec, TensorArgument, Tolerance
from grader.results import ErrorMap, Mismatch, WorstElement

EXACT = Tolerance(atol=0, rtol=0)

CHUNK_ELEMENTS = 1 << 22

_MAP_CELLS = 32


def tolerance_for(spec: Spec, output: TensorArgument, dtype: DType) -> Tolerance:
    is_exact = output.exact or not getattr(torch, dtype).is_floating_point
    return EXACT if is_exact else spec.tolerance.get(output.name) or spec.tolerance[dtype]


def in_chunks(*tensors: torch.Tensor) -> Iterator[tuple[torch.Tensor, ...]]:
    """The same flat stretch of each, in float64. Whole copies of a large output would not fit a small GPU."""
    for chunks in zip(*(tensor.reshape(-1).split(CHUNK_ELEMENTS) for tensor in tensors), strict=True):
        yield tuple(chunk.double() for chunk in chunks)


def same_bits(one: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    return one.view(INTEGERS[one.itemsize]) == other.view(INTEGERS[other.itemsize])


def absolute(tolerance: Tolerance, expected: torch.Tensor, free: torch.Tensor | None = None) -> Tolerance:
    """The same tolerance, with atol in the output's own units."""
    if tolerance.atol_unit == "one":
        return tolerance

    squares = sum(float(chunk.nan_to_num(0, 0, 0).square().sum()) for (chunk,) in in_chunks(expected))
    count = expected.numel() - (0 if free is None else int(free.count_nonzero()))
    return Tolerance(atol=tolerance.atol * math.sqrt(squares / max(count, 1)), rtol=tolerance.rtol)


def within(got: torch.Tensor, expected: torch.Tensor, tolerance: Tolerance) -> torch.Tensor:
    """Where |got - expected| <= atol + rtol * |expected|. NaN and infinities match only themselves."""
    if not got.is_floating_point():
        return got == expected

    close = [
        torch.isclose(one, other, rtol=tolerance.rtol, atol=tolerance.atol, equal_nan=True)
        for one, other in in_chunks(got, expected)
    ]
    return torch.cat(close).view(got.shape)


def zeroed(tensor: torch.Tensor, where: torch.Tensor | None) -> torch.Tensor:
    if where is None:
        return tensor
    return tensor.view(INTEGERS[tensor.itemsize]).masked_fill(where.to(tensor.device), 0).view(tensor.dtype)


class Objection(NamedTuple):
    """A checker's, or one that the judge makes for it."""

    message: str
    where: torch.Tensor | None
    """The elements at fault, if it names any."""


@dataclass(frozen=True)
class Comparison:
    """An output's free elements are 0 in all three tensors."""

    name: str
    got: torch.Tensor
    expected: torch.Tensor
    tolerance: Tolerance
    initial: torch.Tensor
    """What the output held before the call: poison, or an in-out argument's input."""

    dtype: DType | None = None
    """As the signature has it: `got` holds a bool output's bytes."""

    objection: Objection | None = None
    """It says what is wrong, and `expected` is then only one of the right answers."""

    @cached_property
    def wrong(self) -> torch.Tensor:
        if self.objection is not None:
            where = self.objection.where
            return torch.ones_like(self.got, dtype=torch.bool) if where is None else where
        return ~within(self.got, self.expected, self.tolerance)

    @cached_property
    def passed(self) -> bool:
        return self.objection is None and (self._plain_share < 1 or not self.wrong.any())

    @cached_property
    def _plain_share(self) -> float:
        """The largest error over the allowed one, or infinity where the values need a closer look."""
        if self.tolerance == EXACT or not self.got.numel():
            return math.inf
        shares = [float(chunk.max()) for chunk in self._shares()]
        return math.inf if any(map(math.isnan, shares)) else max(shares)

    @cached_property
    def untouched(self) -> torch.Tensor:
        return same_bits(self.got, self.initial)

    def tolerance_used(self) -> float:
        if self.tolerance == EXACT or not self.got.numel():
            return 0.0
        if self._plain_share < 1:
            return self._plain_share
        return max(float(chunk.nan_to_num(0, 0).max()) for chunk in self._shares())

    def _shares(self) -> Iterator[torch.Tensor]:
        for got, expected in in_chunks(self.got, self.expected):
            yield (got - expected).abs() / self._allowed(expected)

    def mismatch(self) -> Mismatch:
        place = int(self.wrong.to(torch.uint8).argmax()) if self.objection else self._worst_place()
        index = tuple(int(axis) for axis in np.unravel_index(place, self.got.shape))
        allowed = float(self._allowed(self.expected[index].double()))

        return Mismatch(
            argument=self.name,
            shape=tuple(self.got.shape),
            dtype=self.dtype or str(self.got.dtype).removeprefix("torch."),
            wrong=sum(int(chunk.sum()) for (chunk,) in in_chunks(self.wrong)),
            total=self.got.numel(),
            worst=WorstElement(
                index=index,
                got=self._show(self.got[index]),
                expected=self._show(self.expected[index]),
                allowed_error=allowed if math.isfinite(allowed) else 0.0,
            ),
            map=_error_map(self.wrong),
            by_checker=self.objection is not None,
        )

    def _worst_place(self) -> int:
        """The wrong element with the largest share of the allowed error, or error where none is allowed."""
        place, worst = 0, -1.0
        for number, (got, expected, wrong) in enumerate(in_chunks(self.got, self.expected, self.wrong)):
            excess = (got - expected).abs() / (1 if self.tolerance == EXACT else self._allowed(expected))
            excess = torch.where(wrong.bool(), excess.nan_to_num(math.inf), -1)
            if (largest := float(excess.max())) > worst:
                place, worst = number * CHUNK_ELEMENTS + int(excess.argmax()), largest
        return place

    def _allowed(self, expected: torch.Tensor) -> torch.Tensor:
        return self.tolerance.atol + self.tolerance.rtol * expected.abs()

    def _show(self, value: torch.Tensor) -> str:
        if not self.got.is_floating_point():
            return str(int(value))
        if self.got.dtype == torch.float64:
            return repr(float(value))

        # Nine digits tell any two float32 values apart, and six show an error of more than 1e-5 of the value.
        return f"{float(value):.6g}" if self.tolerance.rtol >= 1e-5 else f"{float(value):.9g}"


def _error_map(wrong: torch.Tensor) -> ErrorMap:
    table = wrong.reshape(-1, wrong.shape[-1] if wrong.dim() else 1)
    rows, columns = (math.ceil(length / _MAP_CELLS) for length in table.shape)
    shares = torch.nn.functional.avg_pool2d(table[None].float(), (rows, columns), ceil_mode=True)[0]

    # Rounded up, so that a cell with one wrong element does not read as clean.
    cells = tuple(
        tuple(min(1.0, math.ceil(round(share * 100, 4) or share) / 100) for share in row)
        for row in shares.tolist()
    )
    return ErrorMap(rows_per_cell=rows, columns_per_cell=columns, cells=cells)
