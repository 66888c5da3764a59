import triton
import triton.language as tl


@triton.jit
def append_kernel(k_new_ptr, v_new_ptr, k_cache_ptr, v_cache_ptr, pos, D, BLOCK_SIZE: tl.constexpr):
    # 1. Load this program's block of the new key and the new value.
    # 2. Store them in row pos of their caches.
    pass


def solve(k_new, v_new, k_cache, v_cache, pos):
    D = k_new.numel()

    block_size = 512
    append_kernel[(triton.cdiv(D, block_size),)](
        k_new, v_new, k_cache, v_cache, pos, D, BLOCK_SIZE=block_size
    )
