"""Compare one output with its reference."""

import math
from dataclasses import dataclass
from functools import cached_property

import torch

from grader.problems.spec import Tolerance
from grader.results import ErrorMap, Mismatch, WorstElement

EXACT = Tolerance(atol=0, rtol=0)

_MAP_CELLS = 32
_BITS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def same_bits(one: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    return one.view(_BITS[one.itemsize]) == other.view(_BITS[other.itemsize])


def absolute(tolerance: Tolerance, expected: torch.Tensor) -> Tolerance:
    """The same tolerance, with atol in the output's own units."""
    if tolerance.atol_unit == "one":
        return tolerance

    finite = expected.double().nan_to_num(0, 0, 0)
    return Tolerance(atol=tolerance.atol * float(finite.square().mean().sqrt()), rtol=tolerance.rtol)


def within(got: torch.Tensor, expected: torch.Tensor, tolerance: Tolerance) -> torch.Tensor:
    """Where |got - expected| <= atol + rtol * |expected|. NaN and infinities match only themselves."""
    if not got.is_floating_point():
        return got == expected
    return torch.isclose(
        got.double(), expected.double(), rtol=tolerance.rtol, atol=tolerance.atol, equal_nan=True
    )


@dataclass(frozen=True)
class Comparison:
    name: str
    got: torch.Tensor
    expected: torch.Tensor
    tolerance: Tolerance
    initial: torch.Tensor
    """What the output held before the call: poison, or an in-out argument's input."""

    @cached_property
    def wrong(self) -> torch.Tensor:
        return ~within(self.got, self.expected, self.tolerance)

    @cached_property
    def passed(self) -> bool:
        return not self.wrong.any()

    @cached_property
    def untouched(self) -> torch.Tensor:
        return same_bits(self.got, self.initial)

    def tolerance_used(self) -> float:
        if self.tolerance == EXACT or not self.got.numel():
            return 0.0
        return float((self._error() / self._allowed()).nan_to_num(0, 0).max())

    def mismatch(self) -> Mismatch:
        # Among wrong elements, rank by the share of the allowed error, or by the error where none is allowed.
        excess = self._error() if self.tolerance == EXACT else self._error() / self._allowed()
        place = int(torch.where(self.wrong, excess.nan_to_num(math.inf), -1).argmax())
        index = tuple(int(axis) for axis in torch.unravel_index(torch.tensor(place), self.got.shape))
        allowed = float(self._allowed()[index])

        return Mismatch(
            argument=self.name,
            shape=tuple(self.got.shape),
            dtype=str(self.got.dtype).removeprefix("torch."),
            wrong=int(self.wrong.sum()),
            total=self.got.numel(),
            worst=WorstElement(
                index=index,
                got=self._show(self.got[index]),
                expected=self._show(self.expected[index]),
                allowed_error=allowed if math.isfinite(allowed) else 0.0,
            ),
            map=_error_map(self.wrong),
        )

    def _error(self) -> torch.Tensor:
        return (self.got.double() - self.expected.double()).abs()

    def _allowed(self) -> torch.Tensor:
        return self.tolerance.atol + self.tolerance.rtol * self.expected.double().abs()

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
