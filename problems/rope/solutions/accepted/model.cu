// Rotary position embedding. Each thread turns one pair, which it moves as a single float2.

#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void rope_kernel(
    const float2* x, const float* cos, const float* sin, float2* out, int pair_count
) {
    // Pair p of the flattened x uses entry p of the flattened tables, so rows play no part.
    const int pair = blockIdx.x * blockDim.x + threadIdx.x;
    if (pair < pair_count) {
        const float2 point = x[pair];
        const float c = cos[pair];
        const float s = sin[pair];
        out[pair] = make_float2(point.x * c - point.y * s, point.x * s + point.y * c);
    }
}

extern "C" void solve(const float* x, const float* cos, const float* sin, float* out, int N, int D) {
    const int pair_count = N * (D / 2);
    const int blocks = (pair_count + BLOCK_SIZE - 1) / BLOCK_SIZE;

    // A float2 must lie at a multiple of 8 bytes. The tensors start at one, and so does every pair.
    rope_kernel<<<blocks, BLOCK_SIZE>>>(
        reinterpret_cast<const float2*>(x), cos, sin, reinterpret_cast<float2*>(out), pair_count
    );
}
