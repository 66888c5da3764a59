#include <cuda_runtime.h>

constexpr int TILE = 16;

__global__ void matmul_kernel(const float* A, const float* B, float* C, int M, int N, int K) {
    // A block has one TILE x TILE tile of C, and each thread one element of it. For each step along K:
    // 1. Copy a tile of A and a tile of B into shared memory, and wait for the block.
    // 2. Add this thread's TILE products to its total, and wait again.
    // Then store the total.
}

// A is M x K and B is K x N. C, which the statement calls out, is M x N.
extern "C" void solve(const float* A, const float* B, float* C, int M, int N, int K) {
    const dim3 grid((N + TILE - 1) / TILE, (M + TILE - 1) / TILE);
    matmul_kernel<<<grid, dim3(TILE, TILE)>>>(A, B, C, M, N, K);
}
