"""One decode step of a depthwise causal convolution with a state cache."""

import torch
from torch import Tensor, bfloat16, float32
from torch.nn import functional

from grader.authoring import Case, Draw, Inputs, Work


def reference(
    x: Tensor, weight: Tensor, bias: Tensor, load_idx: Tensor, store_idx: Tensor, silu: bool, state: Tensor
) -> Inputs:
    history = history_of(state, weight)
    live = load_idx >= 0
    window = torch.cat([history[load_idx[live]], x[live, None]], dim=1)

    total = bias.double() + (window.double() * weight.double().T).sum(dim=1)
    out = torch.zeros_like(x, dtype=torch.float64)
    out[live] = total * total.sigmoid() if silu else total

    slots = store_idx[live]
    history[slots[slots >= 0]] = window[slots >= 0, 1:]
    return {"state": state, "out": out}


def baseline(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    load_idx: Tensor,
    store_idx: Tensor,
    silu: bool,
    state: Tensor,
    out: Tensor,
) -> None:
    history = history_of(state, weight)
    live = load_idx >= 0
    window = torch.cat([history[load_idx.clamp(min=0)], x[:, None]], dim=1)

    total = bias + (window * weight.T.float()).sum(dim=1)
    out.copy_(torch.where(live[:, None], functional.silu(total) if silu else total, 0.0))

    # A CUDA graph cannot select rows by a mask. So each slot looks up the row that stores to it, and the
    # rows that store nothing point at a spare entry.
    spare = len(state)
    targets = torch.where(live & (store_idx >= 0), store_idx, spare).long()
    writers = targets.new_full((spare + 1,), -1).scatter_(0, targets, torch.arange(len(x), device=x.device))
    writers = writers[:spare]
    history.copy_(torch.where(writers[:, None, None] >= 0, window[writers.clamp(min=0), 1:], history))


def history_of(state: Tensor, weight: Tensor) -> Tensor:
    """A view of the last W - 1 rows of every slot."""
    return state[:, state.shape[1] - (weight.shape[1] - 1) :]


def work(
    x: Tensor, weight: Tensor, bias: Tensor, load_idx: Tensor, store_idx: Tensor, silu: bool, state: Tensor
) -> Work:
    # Every row of the benchmark loads and stores a slot of its own.
    W = weight.shape[1]
    return Work(
        flops=2 * W * x.numel(),
        bytes_read=W * x.nbytes + weight.nbytes + bias.nbytes + load_idx.nbytes + store_idx.nbytes,
        bytes_written=W * x.nbytes,
    )


def check(
    x: Tensor, weight: Tensor, bias: Tensor, load_idx: Tensor, store_idx: Tensor, silu: bool, state: Tensor
) -> None:
    (B, W), (S, R, C) = (len(x), weight.shape[1]), state.shape
    for name, size, limit in (("B", B, 256), ("C", C, 8448), ("W", W, 5), ("S", S, 1024), ("R", R, 8)):
        if not 1 <= size <= limit:
            raise ValueError(f"{name} must be between 1 and {limit}, but it is {size}.")
    if R < W - 1:
        raise ValueError(f"A slot of state needs at least W - 1 = {W - 1} rows, but it has {R}.")
    if not all(tensor.isfinite().all() for tensor in (x, weight, bias, state)):
        raise ValueError("x, weight, bias and state must be finite.")

    loads, stores = load_idx.tolist(), store_idx.tolist()
    if max(loads + stores) >= S:
        raise ValueError(f"Every index must be less than {S}, the number of slots in state.")

    for row, slot in enumerate(stores):
        if slot < 0:
            continue
        if stores.count(slot) > 1:
            raise ValueError(f"Two rows store to slot {slot}.")
        if slot in loads[:row] + loads[row + 1 :]:
            raise ValueError(f"Row {row} stores to slot {slot}, which another row loads.")


def mixed(draw: Draw, B: int, **sizes) -> Inputs:
    """Rows of every kind, as far as B allows, in a random order."""
    S = 2 * B + 2
    free = draw.layout.sample(range(S), S)
    shared = free.pop()

    rows = []
    for row in range(B):
        own, other = free.pop(), free.pop()
        kinds = [(own, own), (shared, other), (shared, -1), (-1, other), (own, other), (own, -2), (-2, -1)]
        rows.append(kinds[row % len(kinds)])

    draw.layout.shuffle(rows)
    return step(draw, rows, S=S, **sizes)


def in_place(draw: Draw, B: int, S: int, **sizes) -> Inputs:
    rows = [(slot, slot) for slot in draw.layout.sample(range(S), B)]
    return step(draw, rows, S=S, **sizes)


def step(
    draw: Draw, rows: list[tuple[int, int]], S: int, R: int, C: int, W: int, dtype: torch.dtype, silu: bool
) -> Inputs:
    """Random data for `rows`, each a load index and a store index."""
    loads, stores = zip(*rows, strict=True)
    return {
        "x": draw.normal(len(rows), C).to(dtype),
        "weight": draw.normal(C, W).to(dtype),
        "bias": draw.normal(C).to(dtype),
        "load_idx": torch.tensor(loads, dtype=torch.int32, device=draw.device),
        "store_idx": torch.tensor(stores, dtype=torch.int32, device=draw.device),
        "silu": silu,
        "state": draw.normal(S, R, C).to(dtype),
    }


def case(make, B: int, C: int, W: int, R: int, dtype: torch.dtype, silu: bool, **options) -> Case:
    name = f"B={B}, C={C}, W={W}, R={R}, {str(dtype).removeprefix('torch.')}{', SiLU' if silu else ''}"
    return Case(name, make, B=B, C=C, W=W, R=R, dtype=dtype, silu=silu, **options)


CASES = [
    case(in_place, B=1, C=1, W=2, R=1, dtype=float32, silu=False, S=1),
    case(in_place, B=3, C=16, W=4, R=3, dtype=float32, silu=True, S=5),
    case(mixed, B=7, C=19, W=1, R=2, dtype=float32, silu=True),
    case(mixed, B=7, C=33, W=3, R=5, dtype=float32, silu=False),
    case(mixed, B=7, C=64, W=2, R=1, dtype=bfloat16, silu=False),
    case(mixed, B=9, C=131, W=5, R=6, dtype=bfloat16, silu=True),
    case(mixed, B=4, C=1101, W=4, R=3, dtype=bfloat16, silu=True),
    case(mixed, B=67, C=2049, W=5, R=8, dtype=float32, silu=True),
    case(in_place, B=255, C=2051, W=3, R=2, dtype=float32, silu=False, S=255),
    case(mixed, B=100, C=8448, W=4, R=4, dtype=bfloat16, silu=True),
]
BENCHMARK = case(in_place, B=256, C=8448, W=4, R=3, dtype=bfloat16, silu=True, S=288)

# The cases differ in their indices, which a recording fixes, and not in their values.
VALUE_KINDS = {}
