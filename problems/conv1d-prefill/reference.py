"""The prefill of a depthwise causal convolution, with snapshots of its history."""

import torch
from torch import Tensor, bfloat16, float32
from torch.nn import functional

from grader.authoring import Case, Draw, Inputs, Work


def reference(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    seq_len: int,
    has_initial_state: bool,
    load_idx: int,
    snap_slots: Tensor,
    snap_offsets: Tensor,
    silu: bool,
    state: Tensor,
) -> Inputs:
    history = history_of(state, weight)
    extended = extend(x, history[load_idx], has_initial_state)

    out = bias.double().repeat(len(x), 1)
    for tap, factors in enumerate(weight.double().T):
        out.addcmul_(extended[tap : tap + len(x)].double(), factors)
    if silu:
        out *= out.sigmoid()
    out[seq_len:] = 0

    for slot, offset in zip(snap_slots.tolist(), snap_offsets.tolist(), strict=True):
        if slot >= 0:
            history[slot] = extended[offset : offset + history.shape[1]]
    return {"state": state, "out": out}


def baseline(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    seq_len: int,
    has_initial_state: bool,
    load_idx: int,
    snap_slots: Tensor,
    snap_offsets: Tensor,
    silu: bool,
    state: Tensor,
    out: Tensor,
) -> None:
    history = history_of(state, weight)
    extended = extend(x, history[load_idx], has_initial_state)

    total = functional.conv1d(extended.T.float(), weight.float()[:, None], bias.float(), groups=len(bias))
    out.copy_((functional.silu(total) if silu else total).T)
    out[seq_len:].zero_()

    # A CUDA graph cannot select snapshots by a mask. So each slot looks up the offset that it gets, and the
    # skipped snapshots point at a spare entry.
    spare = len(state)
    targets = torch.where(snap_slots >= 0, snap_slots, spare).long()
    offsets = targets.new_full((spare + 1,), -1).scatter_(0, targets, snap_offsets.long())[:spare, None]
    rows = offsets.clamp(min=0) + torch.arange(history.shape[1], device=x.device)
    history.copy_(torch.where(offsets[..., None] >= 0, extended[rows], history))


def history_of(state: Tensor, weight: Tensor) -> Tensor:
    """A view of the last W - 1 rows of every slot."""
    return state[:, state.shape[1] - (weight.shape[1] - 1) :]


def extend(x: Tensor, history: Tensor, has_initial_state: bool) -> Tensor:
    return torch.cat([history if has_initial_state else torch.zeros_like(history), x])


def work(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    seq_len: int,
    has_initial_state: bool,
    load_idx: int,
    snap_slots: Tensor,
    snap_offsets: Tensor,
    silu: bool,
    state: Tensor,
) -> Work:
    # The benchmark has an initial state, no padding and no skipped snapshot.
    history_bytes = history_of(state, weight)[0].nbytes
    return Work(
        flops=2 * weight.shape[1] * x.numel(),
        bytes_read=x.nbytes + weight.nbytes + bias.nbytes + history_bytes + 2 * snap_slots.nbytes,
        bytes_written=x.nbytes + len(snap_slots) * history_bytes,
    )


def check(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    seq_len: int,
    has_initial_state: bool,
    load_idx: int,
    snap_slots: Tensor,
    snap_offsets: Tensor,
    silu: bool,
    state: Tensor,
) -> None:
    T, W, N, (S, R, C) = len(x), weight.shape[1], len(snap_slots), state.shape
    limits = [("T", T, 8192), ("C", C, 8448), ("W", W, 5), ("S", S, 1024), ("R", R, 8), ("N", N, 64)]
    for name, size, limit in [*limits, ("seq_len", seq_len, T)]:
        if not 1 <= size <= limit:
            raise ValueError(f"{name} must be between 1 and {limit}, but it is {size}.")
    if R < W - 1:
        raise ValueError(f"A slot of state needs at least W - 1 = {W - 1} rows, but it has {R}.")
    if not all(tensor.isfinite().all() for tensor in (x, weight, bias, state)):
        raise ValueError("x, weight, bias and state must be finite.")

    slots = [slot for slot in snap_slots.tolist() if slot >= 0]
    if load_idx < 0 or max([load_idx, *slots]) >= S:
        raise ValueError(f"load_idx must not be negative, and every slot must be less than {S}.")
    if len(set(slots)) < len(slots):
        raise ValueError("No two snapshots may go to the same slot.")
    if ((snap_offsets < 0) | (snap_offsets > seq_len)).any():
        raise ValueError(f"Every offset must be between 0 and seq_len, which is {seq_len}.")


def mixed(draw: Draw, seq_len: int, W: int, **sizes) -> Inputs:
    """Snapshots of every kind. Those that need the old history surround the one that replaces it."""
    S = 9
    load_idx, *free = draw.layout.sample(range(S), S)
    early = [min(offset, seq_len) for offset in (0, 1, max(W - 2, 0), W - 1)]
    anywhere = draw.layout.randint(0, seq_len)

    snapshots = [
        (free[0], early[1]),
        (-1, anywhere),
        (load_idx, seq_len),
        (free[1], early[0]),
        (free[2], anywhere),
        (-2, seq_len),
        (free[3], early[2]),
        (free[4], early[3]),
    ]
    return prompt(draw, load_idx, snapshots, seq_len=seq_len, W=W, S=S, **sizes)


def many(draw: Draw, seq_len: int, **sizes) -> Inputs:
    """A snapshot every seven tokens, back from the end. The load slot gets one from the middle."""
    offsets = range(seq_len, -1, -7)
    S = len(offsets) + 2
    slots = draw.layout.sample(range(S), len(offsets))
    load_idx = slots[len(slots) // 2]
    return prompt(draw, load_idx, list(zip(slots, offsets, strict=True)), seq_len=seq_len, S=S, **sizes)


def regular(draw: Draw, seq_len: int, **sizes) -> Inputs:
    """A snapshot every 256 tokens, and the last into the load slot."""
    offsets = [*range(256, seq_len, 256), seq_len]
    S = len(offsets) + 2
    slots = draw.layout.sample(range(S), len(offsets))
    return prompt(draw, slots[-1], list(zip(slots, offsets, strict=True)), seq_len=seq_len, S=S, **sizes)


def prompt(
    draw: Draw,
    load_idx: int,
    snapshots: list[tuple[int, int]],
    seq_len: int,
    T: int,
    C: int,
    W: int,
    S: int,
    R: int,
    dtype: torch.dtype,
    resume: bool,
    silu: bool,
) -> Inputs:
    """Random data for `snapshots`, each a slot and an offset."""
    slots, offsets = zip(*snapshots, strict=True)
    return {
        "x": draw.normal(T, C).to(dtype),
        "weight": draw.normal(C, W).to(dtype),
        "bias": draw.normal(C).to(dtype),
        "seq_len": seq_len,
        "has_initial_state": resume,
        "load_idx": load_idx,
        "snap_slots": torch.tensor(slots, dtype=torch.int32, device=draw.device),
        "snap_offsets": torch.tensor(offsets, dtype=torch.int32, device=draw.device),
        "silu": silu,
        "state": draw.normal(S, R, C).to(dtype),
    }


def case(make, seq_len: int, T: int, C: int, W: int, R: int, dtype: torch.dtype, **options) -> Case:
    name = f"{seq_len} of T={T}, C={C}, W={W}, R={R}, {str(dtype).removeprefix('torch.')}"
    name += ", initial state" * options["resume"] + ", SiLU" * options["silu"]
    return Case(name, make, seq_len=seq_len, T=T, C=C, W=W, R=R, dtype=dtype, **options)


CASES = [
    case(regular, 1, T=1, C=1, W=2, R=1, dtype=float32, resume=True, silu=False),
    case(mixed, 2, T=5, C=19, W=5, R=6, dtype=float32, resume=True, silu=True),
    case(mixed, 2, T=3, C=33, W=4, R=3, dtype=float32, resume=False, silu=False),
    case(mixed, 9, T=11, C=21, W=1, R=2, dtype=float32, resume=True, silu=True),
    case(mixed, 131, T=270, C=35, W=3, R=5, dtype=bfloat16, resume=False, silu=False),
    case(many, 256, T=256, C=528, W=4, R=3, dtype=bfloat16, resume=True, silu=True),
    case(mixed, 1000, T=1031, C=2049, W=5, R=8, dtype=float32, resume=True, silu=True),
    case(mixed, 3, T=512, C=8448, W=5, R=4, dtype=bfloat16, resume=True, silu=True, cpu=False),
    case(regular, 4097, T=8192, C=1024, W=2, R=1, dtype=float32, resume=False, silu=False, cpu=False),
]
BENCHMARK = case(regular, 8192, T=8192, C=8448, W=4, R=3, dtype=bfloat16, resume=True, silu=True)

# The cases differ in their indices, which a recording fixes, and not in their values.
VALUE_KINDS = {}
