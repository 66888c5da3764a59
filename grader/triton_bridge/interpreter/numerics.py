"""Number formats and conversions as an NVIDIA GPU has them."""

from typing import Any

import ml_dtypes
import numpy as np
import triton.language as tl
from numpy.typing import NDArray

Array = NDArray[Any]

# Triton's interpreter keeps bf16 and FP8 as integers, and then does integer arithmetic on them.
_FLOATS = {
    "fp64": np.dtype(np.float64),
    "fp32": np.dtype(np.float32),
    "fp16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "fp8e4nv": np.dtype(ml_dtypes.float8_e4m3fn),
    "fp8e5": np.dtype(ml_dtypes.float8_e5m2),
}
_INTEGERS = {
    f"{sign}int{bits}": np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_DTYPES: dict[str, np.dtype[Any]] = {**_FLOATS, **_INTEGERS, "int1": np.dtype(bool)}
_POINTER = np.dtype(np.uint64)


class UnsupportedError(Exception):
    """A GPU can run this and the interpreter cannot."""

    def __init__(self, what: str) -> None:
        super().__init__(f"The interpreter cannot run {what}. This submission needs a worker with a GPU.")


def numpy_dtype(triton_type: Any) -> np.dtype[Any]:
    scalar = triton_type.scalar
    if isinstance(scalar, tl.pointer_type):
        return _POINTER
    if scalar.name not in _DTYPES:
        raise UnsupportedError(f"the type {scalar.name}")
    return _DTYPES[scalar.name]


def is_float(dtype: np.dtype[Any]) -> bool:
    return dtype in _FLOATS.values()


def convert(values: Array, dtype: np.dtype[Any], *, toward_zero: bool = False) -> Array:
    """Round to nearest, ties to even. FP8 and integers saturate, and NaN becomes the integer 0."""
    if not is_float(dtype):
        return _to_integer(values, dtype) if is_float(values.dtype) else values.astype(dtype)

    if dtype.itemsize >= 4 and not toward_zero:
        return values.astype(dtype)

    exact = values.astype(np.float64)
    if dtype.itemsize == 1:
        largest = float(ml_dtypes.finfo(dtype).max)
        exact = np.clip(exact, -largest, largest)

    rounded = exact.astype(dtype)
    if toward_zero:
        # In sign-and-magnitude, one less in the bits is one step toward zero.
        overshot = np.abs(rounded.astype(np.float64)) > np.abs(exact)
        rounded = (rounded.view(f"uint{8 * dtype.itemsize}") - overshot).view(dtype)
    return rounded


def scaled_operand(codes: Array, scales: Array | None, packs_k: bool) -> Array:
    """An operand of `tl.dot_scaled` in float32. K is the last axis, and each scale covers a run of it."""
    if not is_float(codes.dtype):
        # E2M1 has two codes in a byte, the first in the low half.
        axis = -1 if packs_k else -2
        shape = list(codes.shape)
        shape[axis] *= 2
        pairs = np.stack([codes & 0xF, codes >> 4], axis).reshape(shape)
        codes = pairs.view(ml_dtypes.float4_e2m1fn)

    values = codes.astype(np.float32)
    if scales is None:
        return values

    factors = (scales if is_float(scales.dtype) else scales.view(ml_dtypes.float8_e8m0fnu)).astype(np.float32)
    return values * np.repeat(factors, values.shape[-1] // factors.shape[-1], axis=-1)


def _to_integer(values: Array, dtype: np.dtype[Any]) -> Array:
    limits = np.iinfo(dtype)
    whole = np.trunc(values.astype(np.float64))
    inside = (whole >= limits.min) & (whole < float(limits.max + 1))

    result: Array = np.where(inside, whole, 0).astype(dtype)
    result[whole >= float(limits.max + 1)] = limits.max
    result[whole < limits.min] = limits.min
    return result
