import triton
import triton.language as tl


@triton.jit
def adamw_kernel(p_ptr, grad_ptr, m_ptr, v_ptr, N, BLOCK_SIZE: tl.constexpr):
    # Give this kernel a parameter for each scalar that it needs, and pass them from solve.
    # 1. Load this program's block of all four tensors.
    # 2. Update the moments, and then the weights.
    # 3. Store all three.
    pass


def solve(p, grad, m, v, lr, beta1, beta2, eps, decay, step):
    N = p.numel()

    block_size = 1024
    adamw_kernel[(triton.cdiv(N, block_size),)](p, grad, m, v, N, BLOCK_SIZE=block_size)
