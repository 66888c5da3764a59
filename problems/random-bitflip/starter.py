import triton
import triton.language as tl


@triton.jit
def flip_kernel(
    x_ptr,
    out_bits_ptr,
    n,
    seed_exp,
    seed_frac,
    threshold,
    N_EXP: tl.constexpr,
    N_FRAC: tl.constexpr,
    BLOCK_SIZE: tl.constexpr,
):
    # For BLOCK_SIZE elements:
    # 1. Load x, and take its bits.
    # 2. Draw the two masks, and flip.
    # 3. Apply the threshold, and store the bits.
    pass


def solve(x, n_exp, n_frac, seed_exp, seed_frac, threshold, out_bits):
    n = x.numel()
    block_size = 512
    flip_kernel[(triton.cdiv(n, block_size),)](
        x, out_bits, n, seed_exp, seed_frac, threshold, n_exp, n_frac, BLOCK_SIZE=block_size
    )
