#include <cuda_runtime.h>

constexpr int TILE = 32;
constexpr int BLOCK_ROWS = 8;

__global__ void transpose_kernel(const float* A, float* B, int M, int N) {
    // A block of TILE x BLOCK_ROWS threads moves one TILE x TILE tile of A.
    // 1. Copy the tile into shared memory, with threadIdx.x along the rows of A.
    // 2. Wait for the whole block.
    // 3. Write the tile out, with threadIdx.x along the rows of B.
}

// A is M x N. B, which the statement calls out, is N x M.
extern "C" void solve(const float* A, float* B, int M, int N) {
    const dim3 grid((N + TILE - 1) / TILE, (M + TILE - 1) / TILE);
    transpose_kernel<<<grid, dim3(TILE, BLOCK_ROWS)>>>(A, B, M, N);
}
