import triton
import triton.language as tl


@triton.jit
def swiglu_kernel(gate_ptr, up_ptr, out_ptr, N, BLOCK_SIZE: tl.constexpr):
    # 1. Compute this program's offsets, and which of them are below N.
    # 2. Load gate and up, and convert them to float32.
    # 3. Store the SiLU of gate times up, as bfloat16.
    pass


def solve(gate, up, out):
    N = gate.numel()

    block_size = 1024
    swiglu_kernel[(triton.cdiv(N, block_size),)](gate, up, out, N, BLOCK_SIZE=block_size)
