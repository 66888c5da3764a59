"""A counting sort: choose and count in one kernel, then scan and scatter in another."""

import torch
import triton
import triton.language as tl

MAX_K = tl.constexpr(8)
MAX_OFFSETS = tl.constexpr(512)
BLOCK_T = 8
BLOCK = 512


@triton.jit(do_not_specialize=["T", "k"])
def choose_kernel(
    logits_ptr,
    experts_ptr,
    gates_ptr,
    counts_ptr,
    ranks_ptr,
    T,
    E,
    k,
    BLOCK_T: tl.constexpr,
    BLOCK_E: tl.constexpr,
):
    tokens = tl.program_id(0) * BLOCK_T + tl.arange(0, BLOCK_T)[:, None]
    columns = tl.arange(0, BLOCK_E)[None, :]
    logits = tl.load(
        logits_ptr + tokens * E + columns, mask=(tokens < T) & (columns < E), other=-float("inf")
    )

    # Round j fills column j. The columns after k keep minus infinity, and so get no share of the softmax.
    choices = tl.arange(0, MAX_K)[None, :]
    chosen = tl.full((BLOCK_T, MAX_K), -float("inf"), dtype=tl.float32)
    experts = tl.zeros((BLOCK_T, MAX_K), dtype=tl.int32)
    for j in range(k):
        largest, expert = tl.max(logits, axis=1, return_indices=True)
        chosen = tl.where(choices == j, largest[:, None], chosen)
        experts = tl.where(choices == j, expert[:, None], experts)
        logits = tl.where(columns == expert[:, None], -float("inf"), logits)

    slots = tokens * k + choices
    mask = (tokens < T) & (choices < k)
    weights = tl.exp(chosen - tl.max(chosen, axis=1)[:, None])
    tl.store(gates_ptr + slots, weights / tl.sum(weights, axis=1)[:, None], mask=mask)
    tl.store(experts_ptr + slots, experts, mask=mask)

    # The count before this choice was added is its place within the expert's group.
    ranks = tl.atomic_add(counts_ptr + experts, 1, mask=mask, sem="relaxed")
    tl.store(ranks_ptr + slots, ranks, mask=mask)


@triton.jit(do_not_specialize=["size", "E"])
def scatter_kernel(experts_ptr, counts_ptr, ranks_ptr, offsets_ptr, slots_ptr, size, E, BLOCK: tl.constexpr):
    # The scan is so short that every program repeats it, which saves a launch.
    groups = tl.arange(0, MAX_OFFSETS)
    counts = tl.load(counts_ptr + groups, mask=groups < E, other=0)
    offsets = tl.cumsum(counts) - counts
    if tl.program_id(0) == 0:
        tl.store(offsets_ptr + groups, offsets, mask=groups <= E)

    slots = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    experts = tl.load(experts_ptr + slots, mask=slots < size, other=0)
    ranks = tl.load(ranks_ptr + slots, mask=slots < size, other=0)
    tl.store(slots_ptr + tl.gather(offsets, experts, axis=0) + ranks, slots, mask=slots < size)


def solve(logits, k, experts, gates, offsets, slots):
    T, E = logits.shape
    counts = torch.zeros(E, dtype=torch.int32, device=logits.device)
    ranks = torch.empty_like(experts)

    block_e = max(32, triton.next_power_of_2(E))
    choose_kernel[(triton.cdiv(T, BLOCK_T),)](
        logits, experts, gates, counts, ranks, T, E, k, BLOCK_T, block_e
    )
    scatter_kernel[(triton.cdiv(T * k, BLOCK),)](experts, counts, ranks, offsets, slots, T * k, E, BLOCK)
