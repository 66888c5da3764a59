"""One token's key and value, written into a row of their caches."""

from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work


def reference(k_new: Tensor, v_new: Tensor, k_cache: Tensor, v_cache: Tensor, pos: int) -> Inputs:
    baseline(k_new, v_new, k_cache, v_cache, pos)
    return {"k_cache": k_cache, "v_cache": v_cache}


def baseline(k_new: Tensor, v_new: Tensor, k_cache: Tensor, v_cache: Tensor, pos: int) -> None:
    k_cache[pos] = k_new
    v_cache[pos] = v_new


def work(k_new: Tensor, v_new: Tensor, k_cache: Tensor, v_cache: Tensor, pos: int) -> Work:
    moved = k_new.nbytes + v_new.nbytes
    return Work(flops=0, bytes_read=moved, bytes_written=moved)


def check(k_new: Tensor, v_new: Tensor, k_cache: Tensor, v_cache: Tensor, pos: int) -> None:
    if not all(1 <= size <= 4096 for size in k_cache.shape):
        raise ValueError("L and D must be between 1 and 4096.")
    if not 0 <= pos < len(k_cache):
        raise ValueError(f"pos must be between 0 and {len(k_cache) - 1}, but it is {pos}.")
    if not all(tensor.isfinite().all() for tensor in (k_new, v_new, k_cache, v_cache)):
        raise ValueError("The new vectors and the caches must be finite.")


def normal(draw: Draw, L: int, D: int, pos: int) -> Inputs:
    return {
        "k_new": draw.normal(D),
        "v_new": draw.normal(D),
        "k_cache": draw.normal(L, D),
        "v_cache": draw.normal(L, D),
        "pos": pos,
    }


def case(L: int, D: int, pos: int) -> Case:
    return Case(f"L={L}, D={D}, pos={pos}", normal, L=L, D=D, pos=pos)


CASES = [
    case(L=1, D=1, pos=0),
    case(L=9, D=7, pos=8),
    case(L=16, D=64, pos=0),
    case(L=300, D=129, pos=277),
    case(L=5, D=1025, pos=2),
    case(L=4, D=4095, pos=3),
    case(L=4096, D=128, pos=4095),
    case(L=333, D=3000, pos=100),
]
BENCHMARK = case(L=1024, D=4096, pos=777)
