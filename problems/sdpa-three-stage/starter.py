import torch
import triton
import triton.language as tl


@triton.jit
def scores_kernel(q_ptr, k_ptr, scores_ptr, M, N, D, scale, BLOCK: tl.constexpr, BLOCK_D: tl.constexpr):
    # Stage 1: one BLOCK x BLOCK tile of Q @ K.T * scale.
    pass


@triton.jit
def softmax_kernel(scores_ptr, N, BLOCK_N: tl.constexpr):
    # Stage 2: the softmax of one row, in place.
    pass


@triton.jit
def output_kernel(weights_ptr, v_ptr, out_ptr, M, N, D, BLOCK: tl.constexpr, BLOCK_D: tl.constexpr):
    # Stage 3: BLOCK rows of weights @ V.
    pass


def solve(Q, K, V, out):
    M, D = Q.shape
    N = K.shape[0]
    scores = torch.empty((M, N), dtype=torch.float32, device=Q.device)

    block = 32
    block_d = max(16, triton.next_power_of_2(D))
    row_blocks = triton.cdiv(M, block)
    column_blocks = triton.cdiv(N, block)

    scores_kernel[(row_blocks, column_blocks)](Q, K, scores, M, N, D, D**-0.5, BLOCK=block, BLOCK_D=block_d)
    softmax_kernel[(M,)](scores, N, BLOCK_N=triton.next_power_of_2(N))
    output_kernel[(row_blocks,)](scores, V, out, M, N, D, BLOCK=block, BLOCK_D=block_d)
