"""Name the likely cause of a wrong output, where the evidence is clear, and only then."""

import math
from collections.abc import Iterator
from functools import partial

import torch

from grader.judge.checks.compare import Comparison, in_chunks, within
from grader.results import Cause, Diagnosis

_MIN_BLOCK = 8
_MIN_DISTINCT_VALUES = 3

# A broken region has some elements that are right by chance, and an unrelated error rarely fills one.
_MOSTLY = 0.75


def diagnose(comparison: Comparison) -> Diagnosis | None:
    if comparison.objection is not None:
        return _never_written(comparison)

    return (
        _wrong_from_a_block_edge(comparison)
        or _never_written(comparison)
        or _transposed(comparison)
        or _constant_factor(comparison)
    )


def _wrong_from_a_block_edge(comparison: Comparison) -> Diagnosis | None:
    for label, wrong in _along_each_axis(comparison):
        start, length = int(wrong.any(dim=1).to(torch.uint8).argmax()), len(wrong)
        block = start & -start
        if block < _MIN_BLOCK or float(wrong[start:].float().mean()) < _MOSTLY:
            continue

        if length - start < block:
            explanation = (
                f"Only the ragged tail is wrong: the last {length - start} of {length} along {label}, "
                f"from index {start}. Check that the grid rounds up, and the masks of the last block."
            )
            return Diagnosis(cause=Cause.RAGGED_TAIL, explanation=explanation)

        if start == block:
            explanation = (
                f"Only the first block is right: the first {start} of {length} along {label}. "
                "Check the grid, the program's offset, and what a loop carries from one block to the next."
            )
            return Diagnosis(cause=Cause.FIRST_BLOCK_ONLY, explanation=explanation)
    return None


def _along_each_axis(comparison: Comparison) -> Iterator[tuple[str, torch.Tensor]]:
    """The wrong elements as tables with one row for each index of an axis."""
    wrong, name = comparison.wrong, comparison.name
    if wrong.dim() > 1:
        for axis, length in enumerate(wrong.shape):
            yield f"axis {axis} of {name}", wrong.movedim(axis, 0).reshape(length, -1)

    # A flat index explains nothing new if the wrong elements start with a row.
    flat = wrong.reshape(-1, 1)
    if wrong.dim() <= 1 or int(flat.to(torch.uint8).argmax()) % wrong.shape[-1]:
        yield name if wrong.dim() <= 1 else f"{name}, flattened", flat


def _never_written(comparison: Comparison) -> Diagnosis | None:
    if (comparison.wrong & ~comparison.untouched).any():
        return None

    if comparison.untouched.all():
        explanation = (
            f"{comparison.name} was never written. Store into it in place: a returned or newly assigned "
            "tensor is ignored, and an empty grid runs nothing."
        )
    else:
        explanation = (
            f"The wrong elements of {comparison.name} were never written. "
            "Check the grid and the store's mask."
        )
    return Diagnosis(cause=Cause.NEVER_WRITTEN, explanation=explanation)


def has_non_finite(comparison: Comparison) -> bool:
    """Whether a kernel has written a wrong infinity or NaN. The virtual GPU can tell where that began."""
    written_wrong = comparison.wrong & ~comparison.untouched
    return any(
        (wrong.bool() & ~got.isfinite()).any() for got, wrong in in_chunks(comparison.got, written_wrong)
    )


def _transposed(comparison: Comparison) -> Diagnosis | None:
    got, expected = comparison.got, comparison.expected
    if got.dim() < 2 or not is_varied(expected):
        return None

    if not within(got.reshape(-1), expected.mT.reshape(-1), comparison.tolerance).all():
        return None
    explanation = (
        f"{comparison.name} holds the right values, transposed. Rows and columns are swapped in an offset."
    )
    return Diagnosis(cause=Cause.TRANSPOSED, explanation=explanation)


def _constant_factor(comparison: Comparison) -> Diagnosis | None:
    if (factor := common_factor(comparison)) is None:
        return None

    advice = "A sign is flipped." if round(factor, 2) == -1 else "A scale is missing, or applied twice."
    explanation = f"Every element of {comparison.name} is {factor:.4g} times the right one. {advice}"
    return Diagnosis(cause=Cause.CONSTANT_FACTOR, explanation=explanation)


def common_factor(comparison: Comparison) -> float | None:
    if not comparison.got.is_floating_point() or not is_varied(comparison.expected):
        return None

    chunks = partial(in_chunks, comparison.got, comparison.expected)
    sums = [torch.stack([(got * expected).sum(), expected.square().sum()]) for got, expected in chunks()]
    product, squares = torch.stack(sums).sum(dim=0)
    factor = float(product / squares)

    residual = sum(float((got / factor - expected).square().sum()) for got, expected in chunks())
    fits = math.sqrt(residual) < 0.1 * min(1.0, abs(factor - 1)) * float(squares.sqrt())
    if not fits or not all(
        within(got / factor, expected, comparison.tolerance).all() for got, expected in chunks()
    ):
        return None
    return factor


def is_varied(values: torch.Tensor) -> bool:
    """Too few distinct values would fit a pattern by chance."""
    sample = values.reshape(-1)[:4096].double().nan_to_num(0, 0, 0)
    return len(sample[sample != 0].unique()) >= _MIN_DISTINCT_VALUES
