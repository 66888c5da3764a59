"""The product of two matrices in the Open Compute Project's Microscaling formats."""

from typing import NamedTuple

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work

BLOCK = 32


class Format(NamedTuple):
    exponent_bits: int
    mantissa_bits: int
    finite_codes: int
    """How many codes without the sign bit stand for a number."""

    @property
    def sign_bit(self) -> int:
        return 1 << (self.exponent_bits + self.mantissa_bits)

    def values(self, device: torch.device) -> Tensor:
        """What each code stands for, in the order of the codes."""
        codes = torch.arange(self.sign_bit, device=device)
        fields, mantissas = codes >> self.mantissa_bits, codes % 2**self.mantissa_bits
        bias = 2 ** (self.exponent_bits - 1) - 1
        significands = (fields > 0) + mantissas / 2**self.mantissa_bits
        magnitudes = significands * power_of_two(fields.clamp(min=1) - bias).float()
        return torch.cat([magnitudes, -magnitudes])

    def admits(self, codes: Tensor) -> bool:
        return bool(((codes.int() < 2 * self.sign_bit) & (codes % self.sign_bit < self.finite_codes)).all())


FORMATS = {
    "e4m3": Format(4, 3, finite_codes=127),
    "e5m2": Format(5, 2, finite_codes=124),
    "e2m3": Format(2, 3, finite_codes=32),
    "e3m2": Format(3, 2, finite_codes=32),
    "e2m1": Format(2, 1, finite_codes=8),
}


def power_of_two(exponents: Tensor) -> Tensor:
    """A float64 built from its bits, because pow and exp2 need not be exact on a GPU."""
    return ((exponents.long() + 1023) << 52).view(torch.float64)


def dequantize(scales: Tensor, codes: Tensor, fmt: str, dtype: torch.dtype) -> Tensor:
    values = FORMATS[fmt].values(codes.device).to(dtype)[codes.int()]
    factors = power_of_two(scales.int() - 127).to(dtype)
    return (values.unflatten(1, (-1, BLOCK)) * factors[..., None]).flatten(1)


def reference(a_codes: Tensor, a_scales: Tensor, b_codes: Tensor, b_scales: Tensor, fmt: str) -> Inputs:
    a = dequantize(a_scales, a_codes, fmt, torch.float64)
    b = dequantize(b_scales, b_codes, fmt, torch.float64)
    return {"out": a @ b.T}


def baseline(
    a_codes: Tensor, a_scales: Tensor, b_codes: Tensor, b_scales: Tensor, fmt: str, out: Tensor
) -> None:
    a = dequantize(a_scales, a_codes, fmt, torch.float32)
    b = dequantize(b_scales, b_codes, fmt, torch.float32)
    torch.mm(a, b.T, out=out)


def work(a_codes: Tensor, a_scales: Tensor, b_codes: Tensor, b_scales: Tensor, fmt: str) -> Work:
    (M, K), N = a_codes.shape, len(b_codes)
    return Work(
        flops=2 * M * N * K,
        bytes_read=a_codes.nbytes + a_scales.nbytes + b_codes.nbytes + b_scales.nbytes,
        bytes_written=4 * M * N,
        precision="float16",
    )


def check(a_codes: Tensor, a_scales: Tensor, b_codes: Tensor, b_scales: Tensor, fmt: str) -> None:
    (M, K), N = a_codes.shape, len(b_codes)
    if K % BLOCK:
        raise ValueError(f"K must be a multiple of 32, but the rows of the codes have {K} elements.")
    if not (1 <= M <= 4096 and 1 <= N <= 4096 and BLOCK <= K <= 4096):
        raise ValueError("M and N must be between 1 and 4096, and K between 32 and 4096.")
    if not (FORMATS[fmt].admits(a_codes) and FORMATS[fmt].admits(b_codes)):
        raise ValueError(f"Every code must stand for a finite number in {fmt}.")
    if any(((scales < 87) | (scales > 167)).any() for scales in (a_scales, b_scales)):
        raise ValueError("Every scale must be between 87 and 167.")


def normal(
    draw: Draw, fmt: str, M: int, N: int, K: int, exponents: tuple[int, int] = (0, 0), small: bool = False
) -> Inputs:
    """The two matrices' scales lie around `exponents`. `small` keeps the exponent fields at 0 and 1."""
    element = FORMATS[fmt]
    count = 2 << element.mantissa_bits if small else element.finite_codes
    magnitudes = element.values(draw.device)[:count]
    midpoints = (magnitudes[:-1] + magnitudes[1:]) / 2

    inputs = {"fmt": fmt}
    for name, rows, exponent in zip("ab", (M, N), exponents, strict=True):
        values = draw.normal(rows, K) * (magnitudes[-1] / 3)
        codes = torch.bucketize(values.abs(), midpoints, out_int32=True).byte()
        inputs[f"{name}_codes"] = codes + values.signbit().byte() * element.sign_bit
        inputs[f"{name}_scales"] = (127 + exponent + draw.integers(rows, K // BLOCK, low=-3, high=3)).byte()
    return inputs


def small_codes(draw: Draw, **parameters) -> Inputs:
    return normal(draw, **{**parameters, "small": True})


def beyond_float16(draw: Draw, **parameters) -> Inputs:
    return normal(draw, **{**parameters, "exponents": (20, -36)})


def case(fmt: str, M: int, N: int, K: int, remark: str = "", **options) -> Case:
    return Case(f"{fmt}, M={M}, N={N}, K={K}{remark}", normal, fmt=fmt, M=M, N=N, K=K, **options)


CASES = [
    case("e2m1", M=1, N=5, K=1120),
    case("e2m3", M=1031, N=3, K=32),
    case("e4m3", M=9, N=11, K=64, remark=", small codes", small=True),
    case("e5m2", M=13, N=7, K=96, exponents=(-15, -15)),
    case("e4m3", M=17, N=19, K=96, remark=", beyond float16", exponents=(20, -36)),
    case("e3m2", M=131, N=261, K=96),
    case("e5m2", M=65, N=33, K=256, remark=", small codes", small=True),
    case("e2m1", M=1001, N=515, K=4064, cpu=False),
    case("e5m2", M=512, N=1024, K=2048, exponents=(-15, -15), cpu=False),
]
BENCHMARK = case("e4m3", M=4096, N=4096, K=4096, exponents=(-8, -8))
BENCHMARK_TILE = {"M": 16, "N": 16}
VALUE_KINDS = {"small codes": small_codes, "values beyond float16": beyond_float16}
