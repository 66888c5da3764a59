"""The transpose of a matrix."""

from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(A: Tensor) -> Inputs:
    return {"out": A.T.contiguous()}


def baseline(A: Tensor, out: Tensor) -> None:
    out.copy_(A.T)


def work(A: Tensor) -> Work:
    return Work(flops=0, bytes_read=A.nbytes, bytes_written=A.nbytes)


def check(A: Tensor) -> None:
    if not all(1 <= size <= 8192 for size in A.shape):
        raise ValueError("M and N must be between 1 and 8192.")
    if not A.isfinite().all():
        raise ValueError("A must be finite.")


def normal(draw: Draw, M: int, N: int) -> Inputs:
    return {"A": draw.normal(M, N)}


def case(M: int, N: int) -> Case:
    return Case(f"M={M}, N={N}", normal, M=M, N=N)


CASES = [
    case(M=1, N=1),
    case(M=1, N=70),
    case(M=37, N=1),
    case(M=64, N=64),
    # Rows that 16-byte accesses can take: those of A alone, of out alone, and of both.
    case(M=5, N=1028),
    case(M=260, N=31),
    case(M=132, N=188),
    case(M=512, N=1024),
    case(M=8191, N=67),
    case(M=1001, N=2053),
]
BENCHMARK = case(M=8192, N=4096)
