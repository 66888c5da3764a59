"""Reductions and scans as trees over whole blocks.

That is how a GPU orders them, so 16-bit sums round alike. Triton's interpreter goes element by element, which
is also hundreds of times slower.
"""

import ast
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from triton.runtime import interpreter
from triton.runtime.interpreter import ReduceOps, ScanOps
from triton.runtime.jit import JITFunction

from grader.triton_bridge.interpreter.functions import runnable
from grader.triton_bridge.interpreter.numerics import Array


def install() -> None:
    interpreter.ReduceOps = _Reduce
    interpreter.ScanOps = _Scan


def _branches(function: Any) -> bool:
    """A combiner is written for scalars. It works on blocks too, unless it or a helper branches."""
    reached = [function]
    for each in reached:
        scope = each.get_capture_scope()
        for node in ast.walk(each.parse()):
            if isinstance(node, ast.If | ast.IfExp | ast.While):
                return True

            helper = scope.get(node.id) if isinstance(node, ast.Name) else None
            if isinstance(helper, JITFunction) and helper not in reached:
                reached.append(helper)
    return False


def _one_by_one(function: Any) -> Any:
    """Triton's own loops call `fn`, which would be the combiner with plain Python's meaning."""
    return SimpleNamespace(fn=runnable(function))


def _from_the_front(axis: int | None, blocks: Sequence[Any]) -> int | None:
    """Triton's own loops go wrong on a negative axis."""
    return None if axis is None else axis % len(blocks[0].shape)


def _combine(
    operation: Any, like: Sequence[Any], left: Sequence[Array], right: Sequence[Array]
) -> list[Array]:
    operands = [
        operation.to_tensor(data, tensor.dtype)
        for data, tensor in zip([*left, *right], [*like, *like], strict=True)
    ]
    combined = operation.combine_fn(*operands)
    return [tensor.handle.data for tensor in (combined if isinstance(combined, tuple) else (combined,))]


class _Reduce(ReduceOps):
    def sum(self, block: Any) -> Any:
        is_narrow = block.dtype.is_floating() and block.dtype.primitive_bitwidth < 32
        if is_narrow:
            return self.generic_reduce((block,))[0]

        # numpy would widen integers, which wrap around on a GPU.
        data = block.handle.data
        return self.to_tensor(data.sum(self.axis, data.dtype, keepdims=self.keep_dims), block.dtype)

    def min_max(self, block: Any, val_reduce_op: Any, idx_reduce_op: Any = None) -> Any:
        # These ignore NaN as a GPU does, and unlike nanmax they print no warning about a masked row.
        quiet = {np.nanmax: np.fmax.reduce, np.nanmin: np.fmin.reduce}
        return super().min_max(block, quiet.get(val_reduce_op, val_reduce_op), idx_reduce_op)

    def generic_reduce(self, blocks: Sequence[Any]) -> Any:
        if _branches(self.combine_fn):
            axis = _from_the_front(self.axis, blocks)
            return ReduceOps(axis, _one_by_one(self.combine_fn), self.keep_dims).generic_reduce(blocks)

        shape = blocks[0].handle.data.shape
        values = [
            np.moveaxis(block.handle.data, self.axis, 0)
            if self.axis is not None
            else block.handle.data.reshape(-1)
            for block in blocks
        ]
        while len(values[0]) > 1:
            values = _combine(
                self, blocks, [value[0::2] for value in values], [value[1::2] for value in values]
            )

        reduced = np.empty(shape, bool).any(axis=self.axis, keepdims=self.keep_dims).shape
        return [
            self.to_tensor(value.reshape(reduced), block.dtype)
            for value, block in zip(values, blocks, strict=True)
        ]


class _Scan(ScanOps):
    def generic_scan(self, blocks: Sequence[Any]) -> Any:
        if _branches(self.combine_fn):
            axis = _from_the_front(self.axis, blocks)
            return ScanOps(axis, _one_by_one(self.combine_fn), self.reverse).generic_scan(blocks)

        values = [np.moveaxis(block.handle.data, self.axis, 0) for block in blocks]
        distance = 1
        while distance < len(values[0]):
            combined = _combine(self, blocks, [np.roll(value, distance, 0) for value in values], values)
            values = [
                np.concatenate([old[:distance], new[distance:]])
                for old, new in zip(values, combined, strict=True)
            ]
            distance *= 2

        return [
            self.to_tensor(np.moveaxis(value, 0, self.axis), block.dtype)
            for value, block in zip(values, blocks, strict=True)
        ]
