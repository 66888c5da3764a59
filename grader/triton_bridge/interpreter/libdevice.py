"""The common functions of NVIDIA's libdevice, by their symbols, computed in float64 and rounded once."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from grader.triton_bridge.interpreter.numerics import Array, UnsupportedError, convert, is_float


def _each(function: Callable[..., float]) -> Callable[..., Array]:
    return np.vectorize(function, otypes=[np.float64])


def _special(function: Callable[[torch.Tensor], torch.Tensor]) -> Callable[[Array], Array]:
    def compute(x: Array) -> Array:
        # The runner's watch on torch is for the learner's own calls.
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            return function(torch.from_numpy(x)).numpy()

    return compute


def _gamma(x: torch.Tensor) -> torch.Tensor:
    return torch.where((x < 0) & (x.floor() % 2 == 1), -1, 1) * x.lgamma().exp()


def _round_half_away(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _exponent(x: Array) -> Array:
    return np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1.0, np.log2(np.abs(x)))


_SAME_NAME = """
    ceil floor trunc rint sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh
    fabs fmod fmin fmax hypot copysign isnan isinf signbit abs
"""
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _SAME_NAME.split()},
    **{
        f"a{name}": getattr(np, f"arc{name}")
        for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")
    },
    **dict.fromkeys(("pow", "powi"), np.power),
    **dict.fromkeys(("ldexp", "scalbn"), np.ldexp),
    **dict.fromkeys(("nearbyint", "llrint", "float2int_rn"), np.rint),
    **dict.fromkeys(("round", "llround"), _round_half_away),
    **dict.fromkeys(("finite", "isfinite"), np.isfinite),
    **dict.fromkeys(("divide", "fdivide", "fdiv_rn", "ddiv_rn"), np.divide),
    **dict.fromkeys(("fma", "fmaf_rn", "fma_rn"), lambda x, y, z: x * y + z),
    **dict.fromkeys(("rsqrt", "frsqrt_rn"), lambda x: 1 / np.sqrt(x)),
    **dict.fromkeys(("fsqrt_rn", "dsqrt_rn"), np.sqrt),
    **dict.fromkeys(("frcp_rn", "drcp_rn"), np.reciprocal),
    **dict.fromkeys(("fadd_rn", "dadd_rn"), np.add),
    **dict.fromkeys(("fsub_rn", "dsub_rn"), np.subtract),
    **dict.fromkeys(("fmul_rn", "dmul_rn"), np.multiply),
    "float2int_rz": np.trunc,
    "float2int_rd": np.floor,
    "float2int_ru": np.ceil,
    "llabs": np.abs,
    "logb": _exponent,
    "ilogb": _exponent,
    "exp10": lambda x: np.power(10.0, x),
    "erf": _each(math.erf),
    "erfc": _each(math.erfc),
    "erfinv": _special(torch.erfinv),
    "erfcx": _special(torch.special.erfcx),
    "normcdfinv": _special(torch.special.ndtri),
    "lgamma": _special(torch.lgamma),
    "tgamma": _special(_gamma),
    **dict.fromkeys(("int2float_rn", "uint2float_rn", "ll2float_rn", "double2float_rn"), np.asarray),
    "normcdf": _each(lambda x: math.erfc(-x / math.sqrt(2)) / 2),
    "sinpi": lambda x: np.sin(np.pi * x),
    "cospi": lambda x: np.cos(np.pi * x),
    "saturate": lambda x: np.fmin(np.fmax(x, 0), 1),
    "popc": _each(lambda x: (int(x) & 0xFFFF_FFFF).bit_count()),
    "clz": _each(lambda x: 32 - (int(x) & 0xFFFF_FFFF).bit_length()),
    "ffs": _each(lambda x: (int(x) & -int(x)).bit_length()),
}
_REINTERPRETS = re.compile(r"\w+_as_\w+")


def call(symbol: str, arguments: Sequence[Array], dtype: np.dtype[Any]) -> Array:
    name = symbol.removeprefix("__nv_").removeprefix("fast_")
    if _REINTERPRETS.fullmatch(name):
        return arguments[0].view(dtype)

    if name.startswith("nextafter"):
        return np.asarray(np.nextafter(arguments[0], arguments[1]))

    # A symbol may end in f for float or d for double.
    function = _FUNCTIONS.get(name) or (_FUNCTIONS.get(name[:-1]) if name.endswith(("f", "d")) else None)
    if function is None:
        raise UnsupportedError(f"libdevice's {name}")

    widened = [
        argument.astype(np.float64) if is_float(argument.dtype) else argument for argument in arguments
    ]
    return convert(np.asarray(function(*widened)), dtype)
