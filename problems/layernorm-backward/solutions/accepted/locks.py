"""One program for each row. The rows share a few partial sums, which they update under a lock."""

import torch
import triton
import triton.language as tl

SLOTS = tl.constexpr(32)


@triton.jit
def row_kernel(x_ptr, gamma_ptr, dy_ptr, dx_ptr, partial_ptr, locks_ptr, N, eps, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * N + columns
    mask = columns < N
    x = tl.load(x_ptr + offsets, mask=mask, other=0.0)
    dy = tl.load(dy_ptr + offsets, mask=mask, other=0.0)
    g = dy * tl.load(gamma_ptr + columns, mask=mask, other=0.0)

    mean = tl.sum(x) / N
    r = tl.rsqrt(tl.sum(x * x) / N - mean * mean + eps)
    x_hat = (x - mean) * r
    tl.store(dx_ptr + offsets, r * (g - (tl.sum(g) + x_hat * tl.sum(g * x_hat)) / N), mask=mask)

    slot = tl.program_id(0) % SLOTS
    dgamma_ptrs = partial_ptr + 2 * slot * N + columns
    while tl.atomic_cas(locks_ptr + slot, 0, 1) != 0:
        pass
    tl.store(dgamma_ptrs, tl.load(dgamma_ptrs, mask=mask) + dy * x_hat, mask=mask)
    tl.store(dgamma_ptrs + N, tl.load(dgamma_ptrs + N, mask=mask) + dy, mask=mask)

    # One thread opens the lock, so it must wait for the stores of all the others.
    tl.debug_barrier()
    tl.atomic_xchg(locks_ptr + slot, 0)


@triton.jit
def column_kernel(partial_ptr, dgamma_ptr, dbeta_ptr, N, BLOCK: tl.constexpr):
    columns = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = columns < N
    dgamma_ptrs = partial_ptr + 2 * tl.arange(0, SLOTS)[:, None] * N + columns[None, :]

    tl.store(dgamma_ptr + columns, tl.sum(tl.load(dgamma_ptrs, mask=mask[None, :]), axis=0), mask=mask)
    tl.store(dbeta_ptr + columns, tl.sum(tl.load(dgamma_ptrs + N, mask=mask[None, :]), axis=0), mask=mask)


def solve(x, gamma, dy, dx, dgamma, dbeta, eps):
    M, N = x.shape
    partial = torch.zeros((SLOTS.value, 2, N), device=x.device)
    locks = torch.zeros(SLOTS.value, dtype=torch.int32, device=x.device)

    row_kernel[(M,)](x, gamma, dy, dx, partial, locks, N, eps, BLOCK=triton.next_power_of_2(N))
    column_kernel[(triton.cdiv(N, 32),)](partial, dgamma, dbeta, N, BLOCK=32)
