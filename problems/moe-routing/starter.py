import torch
import triton
import triton.language as tl


@triton.jit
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
    # For BLOCK_T tokens:
    # 1. Find the k largest logits, and store their experts and gates.
    # 2. Count each choice for its expert, and keep its rank among that expert's choices.
    pass


@triton.jit
def scatter_kernel(experts_ptr, counts_ptr, ranks_ptr, offsets_ptr, slots_ptr, size, E, BLOCK: tl.constexpr):
    # Scan the counts for the offsets. Then put each of BLOCK slots in its place.
    # Look the offsets up with tl.gather: a load from offsets_ptr could overtake the store that fills it.
    pass


def solve(logits, k, experts, gates, offsets, slots):
    T, E = logits.shape
    counts = torch.zeros(E, dtype=torch.int32, device=logits.device)
    ranks = torch.empty_like(experts)

    block_e = triton.next_power_of_2(E)
    choose_kernel[(triton.cdiv(T, 8),)](logits, experts, gates, counts, ranks, T, E, k, 8, block_e)
    scatter_kernel[(triton.cdiv(T * k, 512),)](experts, counts, ranks, offsets, slots, T * k, E, 512)
