import triton
import triton.language as tl


@triton.jit
def scale_kernel(x_ptr, factors_ptr, out_ptr, N, BLOCK: tl.constexpr):
    pass


def solve(x, factors, out):
    M, N = x.shape
    scale_kernel[(M, triton.cdiv(N, 1024))](x, factors, out, N, BLOCK=1024)
