#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void rope_kernel(const float* x, const float* cos, const float* sin, float* out, int pair_count) {
    // For one pair, numbered through all the rows:
    // 1. Load its cosine, its sine and its two features.
    // 2. Rotate the pair and store it.
}

extern "C" void solve(const float* x, const float* cos, const float* sin, float* out, int N, int D) {
    const int pair_count = N * (D / 2);
    rope_kernel<<<(pair_count + BLOCK_SIZE - 1) / BLOCK_SIZE, BLOCK_SIZE>>>(x, cos, sin, out, pair_count);
}
