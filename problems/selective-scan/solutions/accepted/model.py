"""A parallel scan within each chunk of steps, and a state that is carried from chunk to chunk."""

import triton
import triton.language as tl

MAX_STATES = tl.constexpr(16)


@triton.jit
def compose(a1, b1, a2, b2):
    return a1 * a2, a2 * b1 + b2


@triton.jit(do_not_specialize=["D", "N"])
def scan_kernel(
    u_ptr, delta_ptr, a_ptr, b_ptr, c_ptr, skip_ptr, out_ptr, state_ptr, D, N, L, CHUNK: tl.constexpr
):
    channel, sequence = tl.program_id(0), tl.program_id(1)
    row = sequence * D + channel
    n = tl.arange(0, MAX_STATES)
    within = tl.arange(0, CHUNK)

    rates = tl.load(a_ptr + channel * N + n, mask=n < N, other=0.0)
    skip = tl.load(skip_ptr + channel)
    state = tl.zeros((MAX_STATES,), dtype=tl.float32)

    for start in range(0, L, CHUNK):
        # A padded step has a delta of 0, so it leaves the state as it is.
        steps = start + within
        u = tl.load(u_ptr + row * L + steps, mask=steps < L, other=0.0)
        delta = tl.load(delta_ptr + row * L + steps, mask=steps < L, other=0.0)

        offsets = (sequence * N + n[:, None]) * L + steps[None, :]
        mask = (n[:, None] < N) & (steps[None, :] < L)
        writes = tl.load(b_ptr + offsets, mask=mask, other=0.0)
        reads = tl.load(c_ptr + offsets, mask=mask, other=0.0)

        # After the scan, each pair leads from the start of the chunk to its own step.
        a = tl.exp(rates[:, None] * delta[None, :])
        b = writes * (delta * u)[None, :]
        a, b = tl.associative_scan((a, b), axis=1, combine_fn=compose)
        states = a * state[:, None] + b

        tl.store(out_ptr + row * L + steps, tl.sum(reads * states, axis=0) + skip * u, mask=steps < L)
        state = tl.sum(tl.where(within[None, :] == CHUNK - 1, states, 0.0), axis=1)

    tl.store(state_ptr + row * N + n, state, mask=n < N)


def solve(u, delta, A, B, C, skip, out, state):
    batch, D, L = u.shape
    N = A.shape[1]
    scan_kernel[(D, batch)](u, delta, A, B, C, skip, out, state, D, N, L, CHUNK=128)
