import triton
import triton.language as tl


@triton.jit
def update_kernel(
    x_ptr,
    weight_ptr,
    bias_ptr,
    load_idx_ptr,
    store_idx_ptr,
    state_ptr,
    out_ptr,
    C,
    R,
    W: tl.constexpr,
    SILU: tl.constexpr,
    BLOCK_C: tl.constexpr,
):
    # For one row of the batch and BLOCK_C channels:
    # 1. Load the two slot indices, the history and x.
    # 2. Sum the taps in float32, apply the activation and store the output.
    # 3. Store the new history.
    pass


def solve(x, weight, bias, load_idx, store_idx, silu, state, out):
    B, C = x.shape
    W = weight.shape[1]
    R = state.shape[1]

    block_c = 512
    update_kernel[(B, triton.cdiv(C, block_c))](
        x, weight, bias, load_idx, store_idx, state, out, C, R, W, SILU=silu, BLOCK_C=block_c
    )
