"""Causal attention in which each query sees only the last `window` keys."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from grader.authoring import Case, Draw, Inputs, Work

CHUNK = 512


def visible(queries: Tensor, keys: Tensor, window: int) -> Tensor:
    return (keys <= queries[:, None]) & (keys > queries[:, None] - window)


def reference(q: Tensor, k: Tensor, v: Tensor, window: int) -> Inputs:
    _, L, D = q.shape
    q, k, v = q.double() / math.sqrt(D), k.double(), v.double()
    positions = torch.arange(L, device=q.device)

    outputs = []
    for start in range(0, L, CHUNK):
        rows, keys = slice(start, start + CHUNK), slice(max(start - window, 0), start + CHUNK)
        scores = q[:, rows] @ k[:, keys].mT
        scores.masked_fill_(~visible(positions[rows], positions[keys], window), -math.inf)
        outputs.append(scores.softmax(dim=2) @ v[:, keys])
    return {"out": torch.cat(outputs, dim=1)}


def whole_mask(q: Tensor, k: Tensor, v: Tensor, window: int, out: Tensor) -> None:
    positions = torch.arange(q.shape[1], device=q.device)
    mask = visible(positions, positions, window)
    out.copy_(functional.scaled_dot_product_attention(q[None], k[None], v[None], mask)[0])


def overlapping_chunks(q: Tensor, k: Tensor, v: Tensor, window: int, out: Tensor) -> None:
    """The first window is causal attention. After it, all chunks of 128 queries have the same mask."""
    first = (each[None, :, :window] for each in (q, k, v))
    out[:, :window] = functional.scaled_dot_product_attention(*first, is_causal=True)[0]
    if (rest := q.shape[1] - window) <= 0:
        return

    if padding := -rest % 128:
        q, k, v = (functional.pad(each, (0, 0, 0, padding)) for each in (q, k, v))
    k, v = (each.unfold(1, window + 128, 128).mT for each in (k, v))
    positions = torch.arange(window + 128, device=q.device)
    mask = visible(positions[window:], positions, window)

    chunks = functional.scaled_dot_product_attention(q[:, window:].unflatten(1, (-1, 128)), k, v, mask)
    out[:, window:] = chunks.flatten(1, 2)[:, :rest]


baseline = [whole_mask, overlapping_chunks]


def work(q: Tensor, k: Tensor, v: Tensor, window: int) -> Work:
    H, L, D = q.shape
    width = min(window, L)
    scores = L * width - width * (width - 1) // 2
    return Work(flops=4 * H * scores * D, bytes_read=3 * q.nbytes, bytes_written=q.nbytes)


def check(q: Tensor, k: Tensor, v: Tensor, window: int) -> None:
    H, L, D = q.shape
    if D not in (16, 64, 128):
        raise ValueError(f"D must be 16, 64 or 128, but it is {D}.")
    if not (1 <= H <= 32 and 1 <= L <= 16384 and 1 <= window <= 16384):
        raise ValueError("H must be between 1 and 32, and L and window between 1 and 16384.")
    if not all(tensor.isfinite().all() for tensor in (q, k, v)):
        raise ValueError("q, k and v must be finite.")


def normal(draw: Draw, H: int, L: int, D: int, window: int) -> Inputs:
    return {name: draw.normal(H, L, D).bfloat16() for name in "qkv"} | {"window": window}


def far_scores(draw: Draw, H: int, L: int, D: int, window: int) -> Inputs:
    """All keys have the same first feature, which moves a row's scores and not its weights."""
    inputs = normal(draw, H, L, D, window)
    inputs["q"][:, 0::2, 0] = 32
    inputs["q"][:, 1::2, 0] = -32
    inputs["k"][..., 0] = round(200 * math.sqrt(D) / 32)
    return inputs


def case(make, H: int, L: int, D: int, window: int, cpu: bool = True) -> Case:
    name = f"H={H}, L={L}, D={D}, window={window}" + ", far scores" * (make is not normal)
    return Case(name, make, H=H, L=L, D=D, window=window, cpu=cpu)


CASES = [
    case(normal, H=2, L=45, D=16, window=100),
    case(normal, H=1, L=150, D=16, window=3),
    case(far_scores, H=1, L=270, D=16, window=34),
    case(normal, H=3, L=131, D=16, window=1),
    case(normal, H=1, L=700, D=16, window=258),
    case(normal, H=1, L=1301, D=16, window=1026),
    case(far_scores, H=2, L=201, D=64, window=66),
    case(normal, H=1, L=256, D=128, window=64),
    case(normal, H=2, L=1, D=16, window=16384),
    case(far_scores, H=5, L=3001, D=128, window=1000, cpu=False),
]
BENCHMARK = [case(normal, H=8, L=16384, D=128, window=window) for window in (128, 2048)]
VALUE_KINDS = {"far scores": far_scores}
