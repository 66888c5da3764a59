"""SwiGLU. The data is bfloat16 in memory and float32 in registers, so it is rounded only once."""

import triton
import triton.language as tl


@triton.jit
def swiglu_kernel(gate_ptr, up_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    mask = offsets < N

    # Widening is exact, and costs no memory traffic.
    gate = tl.load(gate_ptr + offsets, mask=mask).to(tl.float32)
    up = tl.load(up_ptr + offsets, mask=mask).to(tl.float32)

    gated = gate / (1.0 + tl.exp(-gate)) * up
    tl.store(out_ptr + offsets, gated.to(tl.bfloat16), mask=mask)


def solve(gate, up, out):
    N = gate.numel()

    block_size = 1024
    swiglu_kernel[(triton.cdiv(N, block_size),)](gate, up, out, N, BLOCK_SIZE=block_size)
