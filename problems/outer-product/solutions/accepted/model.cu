// The outer product. Each thread loads one element of b, and uses it for several rows.

#include <cuda_runtime.h>

constexpr int TILE_WIDTH = 128;
constexpr int TILE_HEIGHT = 16;

__global__ void outer_kernel(const float* a, const float* b, float* C, int M, int N) {
    const int column = blockIdx.x * blockDim.x + threadIdx.x;
    if (column >= N) {
        return;
    }
    const float factor = b[column];

    // In each step a warp reads a single element of a, and writes 32 neighbouring ones.
    const int top = blockIdx.y * TILE_HEIGHT;
    const int bottom = min(top + TILE_HEIGHT, M);
    for (int row = top; row < bottom; ++row) {
        C[row * N + column] = a[row] * factor;
    }
}

extern "C" void solve(const float* a, const float* b, float* C, int M, int N) {
    const dim3 grid((N + TILE_WIDTH - 1) / TILE_WIDTH, (M + TILE_HEIGHT - 1) / TILE_HEIGHT);
    outer_kernel<<<grid, TILE_WIDTH>>>(a, b, C, M, N);
}
