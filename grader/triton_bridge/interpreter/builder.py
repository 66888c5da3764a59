"""The interpreter's operations, where Triton's own differ from a GPU's."""

import dataclasses
from typing import Any

import numpy as np
import triton.language as tl
from triton._C.libtriton import ir
from triton.runtime import interpreter
from triton.runtime.interpreter import TensorHandle

from grader.triton_bridge.interpreter import libdevice
from grader.triton_bridge.interpreter.memory import Memory
from grader.triton_bridge.interpreter.numerics import UnsupportedError, convert, numpy_dtype, scaled_operand

Handle = Any

_DESCRIPTOR_ATOMICS = {
    "ADD": np.add,
    "MIN": np.fmin,
    "MAX": np.fmax,
    "AND": np.bitwise_and,
    "OR": np.bitwise_or,
    "XOR": np.bitwise_xor,
}


def install() -> "Builder":
    """Triton's semantics hold its one builder, so that object is changed and not replaced."""
    interpreter._get_np_dtype = numpy_dtype

    builder = interpreter.interpreter_builder
    builder.__class__ = Builder
    builder.options = dataclasses.replace(
        builder.options,
        # As on a GPU outside debug mode. The check also costs more than the arithmetic itself.
        sanitize_overflow=False,
        allowed_dot_input_precisions=("tf32", "tf32x3", "ieee", "bf16x3", "bf16x6"),
    )
    assert isinstance(builder, Builder)
    return builder


class Builder(interpreter.InterpreterBuilder):
    memory: Memory

    def create_masked_load(self, ptrs: Handle, mask: Handle, *args: Any, **kwargs: Any) -> Handle:
        return super().create_masked_load(
            self._checked("load of", ptrs, mask), _as_handle(mask), *args, **kwargs
        )

    def create_masked_store(self, ptrs: Handle, value: Handle, mask: Handle, *args: Any) -> Handle:
        return super().create_masked_store(
            self._checked("store to", ptrs, mask), value, _as_handle(mask), *args
        )

    def create_atomic_cas(self, ptr: Handle, old: Handle, new: Handle, *args: Any) -> Handle:
        checked = self._checked("atomic on", ptr, np.ones(ptr.data.shape, bool))
        return super().create_atomic_cas(*map(_dense, (checked, old, new)), *args)

    def create_atomic_rmw(
        self, operation: Any, ptr: Handle, value: Handle, mask: Handle, *args: Any
    ) -> Handle:
        if value.dtype == tl.bfloat16:
            # Addition is the only such atomic on bf16.
            return self._update_each(np.add, ptr, value, mask)

        checked = self._checked("atomic on", ptr, mask)
        return super().create_atomic_rmw(operation, *map(_dense, (checked, value, mask)), *args)

    def create_descriptor_reduce(self, kind: Any, descriptor: Any, value: Handle, offsets: Any) -> Handle:
        pointers, mask = descriptor.materialize_pointers(offsets)
        return self._update_each(_DESCRIPTOR_ATOMICS[kind.name], pointers, value, _as_handle(mask))

    def _update_each(self, operation: Any, ptr: Handle, value: Handle, mask: Handle) -> Handle:
        """An atomic, lane by lane, as several lanes may share an address."""
        self._checked("atomic on", ptr, mask)
        old = np.zeros(value.data.size, value.data.dtype)
        for lane in np.flatnonzero(mask.data):
            address = TensorHandle(ptr.data.flat[lane : lane + 1], ptr.dtype)
            before = self.create_load(address, None, None, False)
            after = TensorHandle(operation(before.data, value.data.flat[lane]), value.dtype)
            self.create_store(address, after, None, None)
            old[lane] = before.data[0]
        return TensorHandle(old.reshape(value.data.shape), value.dtype)

    def _checked(self, access: str, pointers: Handle, mask: Any) -> Handle:
        width = numpy_dtype(pointers.get_element_ty()).itemsize
        lanes = np.broadcast_to(_as_handle(mask).data, pointers.data.shape).astype(bool, copy=False)
        return TensorHandle(
            self.memory.checked(access, pointers.data, lanes, width, self.grid_idx), pointers.dtype
        )

    def get_bf16(self, value: float) -> Handle:
        return self.cast_impl(self.get_fp32(value), tl.bfloat16)

    def get_all_ones_value(self, dtype: Any) -> Handle:
        return TensorHandle(~np.zeros(1, numpy_dtype(dtype)), dtype.scalar)

    def cast_impl(self, source: Handle, dtype: Any) -> Handle:
        return TensorHandle(convert(source.data, numpy_dtype(dtype)), dtype.scalar)

    def create_fp_to_fp(self, source: Handle, dtype: Any, rounding: Any) -> Handle:
        toward_zero = rounding == ir.ROUNDING_MODE.RTZ
        return TensorHandle(convert(source.data, numpy_dtype(dtype), toward_zero=toward_zero), dtype.scalar)

    def binary_op(self, lhs: Handle, rhs: Handle, operation: Any) -> Handle:
        if lhs.data.dtype == bool and operation in (np.add, np.subtract):
            # One-bit integers wrap around.
            operation = np.bitwise_xor

        # Triton gives a comparison's result the type of its operands, which breaks once it is broadcast.
        output = operation(lhs.data, rhs.data)
        if output.dtype == bool:
            return TensorHandle(output, tl.int1)
        return TensorHandle(output.astype(lhs.data.dtype, copy=False), lhs.dtype.scalar)

    def create_umulhi(self, lhs: Handle, rhs: Handle) -> Handle:
        unsigned = [TensorHandle(side.data.view(f"u{side.data.itemsize}"), side.dtype) for side in (lhs, rhs)]
        return TensorHandle(super().create_umulhi(*unsigned).data.view(lhs.data.dtype), lhs.dtype.scalar)

    def create_histogram(self, values: Handle, bins: int, mask: Handle) -> Handle:
        counted = (values.data >= 0) & (values.data < bins) & (True if mask is None else mask.data)
        counts = np.bincount(values.data[counted].astype(np.int64), minlength=bins)
        return TensorHandle(counts.astype(np.int32), tl.int32)

    def create_minnumf(self, lhs: Handle, rhs: Handle) -> Handle:
        return self.binary_op(lhs, rhs, np.fmin)

    def create_maxnumf(self, lhs: Handle, rhs: Handle) -> Handle:
        return self.binary_op(lhs, rhs, np.fmax)

    def create_clampf(self, value: Handle, low: Handle, high: Handle, propagate_nan: Any) -> Handle:
        if propagate_nan == ir.PROPAGATE_NAN.ALL:
            return self.create_minimumf(self.create_maximumf(value, low), high)
        return self.create_minnumf(self.create_maxnumf(value, low), high)

    def create_fma(self, x: Handle, y: Handle, z: Handle) -> Handle:
        exact = x.data.astype(np.float64) * y.data.astype(np.float64) + z.data.astype(np.float64)
        return TensorHandle(convert(exact, z.data.dtype), z.dtype.scalar)

    def create_dot(self, a: Handle, b: Handle, accumulator: Handle, *_: Any) -> Handle:
        dtype = accumulator.data.dtype
        wide = dtype if dtype.itemsize >= 4 else np.dtype(np.float32)
        total = a.data.astype(wide) @ b.data.astype(wide) + accumulator.data.astype(wide)
        return TensorHandle(total.astype(dtype), accumulator.dtype.scalar)

    def create_dot_scaled(
        self,
        a: Handle,
        a_scale: Handle,
        a_format: Any,
        b: Handle,
        b_scale: Handle,
        b_format: Any,
        fast_math: bool,
        a_packs_k: bool,
        b_packs_k: bool,
        accumulator: Handle,
    ) -> Handle:
        left = scaled_operand(a.data, None if a_scale is None else a_scale.data, a_packs_k)
        right = scaled_operand(b.data.mT, None if b_scale is None else b_scale.data, b_packs_k)
        return self.create_dot(
            TensorHandle(left, tl.float32), TensorHandle(right.mT, tl.float32), accumulator
        )

    def create_extern_elementwise(
        self, library: str, path: str, symbol: str, arguments: Any, dtype: Any, pure: bool
    ) -> Handle:
        return TensorHandle(
            libdevice.call(symbol, [handle.data for handle in arguments], numpy_dtype(dtype)), dtype.scalar
        )

    def create_inline_asm(self, *_: Any) -> Handle:
        raise UnsupportedError("inline PTX")

    def create_assume(self, condition: Handle) -> None:
        """A GPU does not check `tl.assume`."""


def _dense(handle: Handle) -> Handle:
    # Triton's atomics ignore strides, which a broadcast, a split or a reversed scan has.
    return TensorHandle(np.ascontiguousarray(handle.data), handle.dtype)


def _as_handle(mask: Any) -> Handle:
    # Block pointers and descriptors pass their masks as bare arrays.
    return TensorHandle(mask, tl.int1) if isinstance(mask, np.ndarray) else mask
