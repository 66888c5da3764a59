import triton
import triton.language as tl


@triton.jit
def sample_kernel(probs_ptr, top_p_ptr, uniforms_ptr, tokens_ptr, V, BLOCK: tl.constexpr):
    # For one row, which may be many blocks long:
    # 1. Search for the largest threshold whose mass reaches top_p.
    # 2. Scan the probabilities that reach the threshold.
    # 3. Store the first token whose running sum exceeds u times their mass.
    pass


def solve(probs, top_p, uniforms, tokens):
    B, V = probs.shape
    sample_kernel[(B,)](probs, top_p, uniforms, tokens, V, BLOCK=4096)
