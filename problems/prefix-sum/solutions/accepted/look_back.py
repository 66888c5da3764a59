"""A prefix sum in one pass. Each block publishes its total, and looks back at those before it."""

import torch
import triton
import triton.language as tl

# A state has one of these in its upper half, and the bits of a float in its lower half.
EMPTY = tl.constexpr(0)
TOTAL = tl.constexpr(1)
PREFIX = tl.constexpr(2)


@triton.jit
def publish(state_ptr, flag: tl.constexpr, value):
    bits = value.to(tl.uint32, bitcast=True).to(tl.int64)
    tl.atomic_xchg(state_ptr, bits | (flag << 32), sem="relaxed")


@triton.jit
def scan_kernel(x_ptr, out_ptr, ticket_ptr, states_ptr, N, BLOCK_SIZE: tl.constexpr):
    # Whoever drew a lower ticket is already running, so waiting for it cannot deadlock.
    block = tl.atomic_add(ticket_ptr, 1, sem="relaxed").to(tl.int32)
    offsets = block * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    x = tl.load(x_ptr + offsets, mask=offsets < N, other=0.0)
    total = tl.sum(x)
    publish(states_ptr + block, TOTAL, total)

    # An empty state adds zero, and is read again.
    carry = 0.0
    before = block - 1
    while before >= 0:
        state = tl.atomic_add(states_ptr + before, 0, sem="relaxed")
        flag = state >> 32
        carry += state.to(tl.int32).to(tl.float32, bitcast=True)
        before = tl.where(flag == PREFIX, -1, tl.where(flag == EMPTY, before, before - 1))

    publish(states_ptr + block, PREFIX, carry + total)
    tl.store(out_ptr + offsets, carry + tl.cumsum(x), mask=offsets < N)


def solve(x, out):
    N = x.numel()

    blocks = triton.cdiv(N, 4096)
    states = torch.zeros(blocks + 1, dtype=torch.int64, device=x.device)
    scan_kernel[(blocks,)](x, out, states, states[1:], N, BLOCK_SIZE=4096, num_warps=8)
