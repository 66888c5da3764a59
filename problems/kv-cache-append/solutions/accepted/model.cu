// Append to a KV cache. One launch moves both the key and the value.

#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void append_kernel(
    const float* k_new, const float* v_new, float* k_cache, float* v_cache, int pos, int D
) {
    // The check is about the row, not the cache: what follows the row belongs to the next token.
    const int feature = blockIdx.x * blockDim.x + threadIdx.x;
    if (feature < D) {
        // Both loads come before either store, so that they wait for memory at the same time.
        const float key = k_new[feature];
        const float value = v_new[feature];

        const int offset = pos * D + feature;
        k_cache[offset] = key;
        v_cache[offset] = value;
    }
}

extern "C" void solve(
    const float* k_new, const float* v_new, float* k_cache, float* v_cache, int pos, int D, int L
) {
    append_kernel<<<(D + BLOCK_SIZE - 1) / BLOCK_SIZE, BLOCK_SIZE>>>(k_new, v_new, k_cache, v_cache, pos, D);
}
