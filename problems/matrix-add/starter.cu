#include <cuda_runtime.h>

constexpr int TILE_WIDTH = 32;
constexpr int TILE_HEIGHT = 8;

__global__ void add_kernel(const float* A, const float* B, float* C, int M, int N) {
    // 1. Compute this thread's column from the x axis, and its row from the y axis.
    // 2. If both are inside the matrix, store the sum of that element of A and of B.
}

// All three are M x N. The statement calls C out.
extern "C" void solve(const float* A, const float* B, float* C, int M, int N) {
    const dim3 grid((N + TILE_WIDTH - 1) / TILE_WIDTH, (M + TILE_HEIGHT - 1) / TILE_HEIGHT);
    add_kernel<<<grid, dim3(TILE_WIDTH, TILE_HEIGHT)>>>(A, B, C, M, N);
}
