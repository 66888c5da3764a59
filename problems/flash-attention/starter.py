import triton
import triton.language as tl


@triton.jit
def attention_kernel(
    q_ptr,
    k_ptr,
    v_ptr,
    out_ptr,
    M,
    N,
    D,
    scale,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_D: tl.constexpr,
):
    # For BLOCK_M queries:
    # 1. Load them, and start each one's maximum, sum and accumulator.
    # 2. For each block of keys, compute the scores and update all three.
    # 3. Divide the accumulator by the sum, and store it.
    pass


def solve(Q, K, V, out):
    M, D = Q.shape
    N = K.shape[0]

    block_m = 64
    block_d = max(16, triton.next_power_of_2(D))
    scale = D**-0.5

    attention_kernel[(triton.cdiv(M, block_m),)](
        Q, K, V, out, M, N, D, scale, BLOCK_M=block_m, BLOCK_N=32, BLOCK_D=block_d
    )
