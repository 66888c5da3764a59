"""A batch of matrix products, on strided inputs."""

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work

VIEWS = {
    "contiguous": lambda make, L, R, C: make(L, R, C),
    "transposed": lambda make, L, R, C: make(L, C, R).mT,
    "interleaved": lambda make, L, R, C: make(R, L, C).transpose(0, 1),
    "sliced": lambda make, L, R, C: make(L, R + 1, 2 * C + 1)[:, :R, 1::2],
    "broadcast": lambda make, L, R, C: make(R, C).expand(L, R, C),
}


def reference(A: Tensor, B: Tensor) -> Inputs:
    return {"out": A.double() @ B.double()}


def baseline(A: Tensor, B: Tensor, out: Tensor) -> None:
    torch.bmm(A, B, out=out)


def work(A: Tensor, B: Tensor) -> Work:
    (L, M, K), N = A.shape, B.shape[2]
    read = sum(operand.nbytes if operand.stride(0) else operand[0].nbytes for operand in (A, B))
    return Work(flops=2 * L * M * N * K, bytes_read=read, bytes_written=2 * L * M * N)


def check(A: Tensor, B: Tensor) -> None:
    if not (1 <= len(A) <= 256 and all(1 <= size <= 2048 for size in (*A.shape[1:], B.shape[2]))):
        raise ValueError("L must be between 1 and 256, and M, N and K between 1 and 2048.")
    if not (A.abs().max() * B.abs().max() * A.shape[2]).isfinite():
        raise ValueError("A, B and the sums of their products must be finite.")


def normal(draw: Draw, L: int, M: int, N: int, K: int, views: tuple[str, str]) -> Inputs:
    def make(*shape: int) -> Tensor:
        return draw.normal(*shape).bfloat16()

    return {"A": VIEWS[views[0]](make, L, M, K), "B": VIEWS[views[1]](make, L, K, N)}


def case(a: str, b: str, L: int, M: int, N: int, K: int, cpu: bool = True) -> Case:
    name = f"L={L}, M={M}, N={N}, K={K}, A {a}, B {b}"
    return Case(name, normal, L=L, M=M, N=N, K=K, views=(a, b), cpu=cpu)


CASES = [
    case("interleaved", "broadcast", L=3, M=7, N=19, K=5),
    case("sliced", "transposed", L=2, M=9, N=11, K=67),
    case("transposed", "sliced", L=2, M=131, N=133, K=35),
    case("broadcast", "interleaved", L=67, M=1, N=5, K=3),
    # Long enough for a total in bfloat16 to fail.
    case("contiguous", "contiguous", L=1, M=16, N=64, K=2048),
    # More than eight tiles of rows, so that a grouped order of tiles has a second group.
    case("transposed", "sliced", L=1, M=1101, N=133, K=3),
    case("interleaved", "contiguous", L=5, M=261, N=517, K=2047, cpu=False),
]
BENCHMARK = [
    case("contiguous", "transposed", L=64, M=1024, N=1024, K=128),
    case("contiguous", "broadcast", L=16, M=512, N=2048, K=2048),
]
VALUE_KINDS = {}
