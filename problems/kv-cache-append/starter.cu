#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void append_kernel(
    const float* k_new, const float* v_new, float* k_cache, float* v_cache, int pos, int D
) {
    // 1. Find this thread's feature, and check it against the length of a row.
    // 2. Copy that feature of the new key and the new value into row pos of their caches.
}

extern "C" void solve(
    const float* k_new, const float* v_new, float* k_cache, float* v_cache, int pos, int D, int L
) {
    append_kernel<<<(D + BLOCK_SIZE - 1) / BLOCK_SIZE, BLOCK_SIZE>>>(k_new, v_new, k_cache, v_cache, pos, D);
}
