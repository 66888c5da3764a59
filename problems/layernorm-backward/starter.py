import triton
import triton.language as tl


@triton.jit
def backward_kernel(
    x_ptr,
    gamma_ptr,
    dy_ptr,
    dx_ptr,
    dgamma_ptr,
    dbeta_ptr,
    M,
    N,
    eps,
    ROWS: tl.constexpr,
    BLOCK: tl.constexpr,
):
    # 1. For each of this program's ROWS rows, normalise x again, and store dx.
    # 2. Meanwhile, add up those rows' shares of dgamma and dbeta.
    # 3. Combine them with the other programs' shares.
    pass


def solve(x, gamma, dy, dx, dgamma, dbeta, eps):
    M, N = x.shape

    rows = 32
    backward_kernel[(triton.cdiv(M, rows),)](
        x, gamma, dy, dx, dgamma, dbeta, M, N, eps, ROWS=rows, BLOCK=triton.next_power_of_2(N), num_warps=8
    )
