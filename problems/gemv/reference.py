"""The product of a matrix and a vector."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(A: Tensor, x: Tensor) -> Inputs:
    return {"out": A.double() @ x.double()}


def baseline(A: Tensor, x: Tensor, out: Tensor) -> None:
    torch.mv(A, x, out=out)


def work(A: Tensor, x: Tensor) -> Work:
    return Work(flops=2 * A.numel(), bytes_read=A.nbytes + x.nbytes, bytes_written=len(A) * A.itemsize)


def check(A: Tensor, x: Tensor) -> None:
    if not all(1 <= size <= 8192 for size in A.shape):
        raise ValueError("M and N must be between 1 and 8192.")
    if not (A.abs() @ x.abs()).isfinite().all():
        raise ValueError("A, x and the sums of their products must be finite.")


def normal(draw: Draw, M: int, N: int) -> Inputs:
    return {"A": draw.normal(M, N), "x": draw.normal(N)}


def positive(draw: Draw, M: int, N: int) -> Inputs:
    """For a lone sum, which must not cancel: the tolerance follows its size."""
    return {name: values.abs() for name, values in normal(draw, M, N).items()}


def beyond_16_bits(draw: Draw, M: int, N: int) -> Inputs:
    """Too large and too small for float16, with terms that cancel in pairs, too finely for bfloat16."""
    pairs = torch.arange(N, device=draw.device) // 2
    signs = 1 - 2 * (torch.arange(N, device=draw.device) % 2)
    scales = (1 << draw.integers(N, low=20, high=30)).float()[pairs]
    scales = torch.where(pairs % 2 == 0, scales, 1 / scales)

    # TF32 holds integers up to 2048 exactly, and cuts both values of a pair in x alike.
    A = (1024 + signs * draw.integers(M, N, low=1, high=32)) * scales
    x = draw.normal(N)[pairs]

    # As in `positive`, a lone sum must not come near zero.
    return {"A": A, "x": (x.abs() if M == 1 else x) * signs / scales}


def case(M: int, N: int) -> Case:
    return Case(f"M={M}, N={N}", normal, M=M, N=N)


# The tolerance follows the output's RMS, so signed sums come in too many rows for all to be near zero.
CASES = [
    case(M=1, N=1),
    case(M=19, N=7),
    case(M=32, N=64),
    Case("M=33, N=68, beyond 16 bits", beyond_16_bits, M=33, N=68),
    case(M=131, N=33),
    Case("M=1, N=5002, positive", positive, M=1, N=5002),
    case(M=17, N=1025),
    case(M=13, N=2303),
    case(M=67, N=8191),
    case(M=8191, N=130),
    case(M=1024, N=2048),
]
BENCHMARK = case(M=8192, N=8192)
BENCHMARK_TILE = {"M": 16}
VALUE_KINDS = {"values beyond 16 bits": beyond_16_bits}
