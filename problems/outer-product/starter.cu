#include <cuda_runtime.h>

constexpr int TILE_WIDTH = 128;
constexpr int TILE_HEIGHT = 16;

__global__ void outer_kernel(const float* a, const float* b, float* C, int M, int N) {
    // 1. Find this thread's column, and load that element of b.
    // 2. For each of the block's TILE_HEIGHT rows that exists, store one product.
}

// a has M elements, and b has N. C, which the statement calls out, is M x N.
extern "C" void solve(const float* a, const float* b, float* C, int M, int N) {
    const dim3 grid((N + TILE_WIDTH - 1) / TILE_WIDTH, (M + TILE_HEIGHT - 1) / TILE_HEIGHT);
    outer_kernel<<<grid, TILE_WIDTH>>>(a, b, C, M, N);
}
