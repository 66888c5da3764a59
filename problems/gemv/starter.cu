#include <cuda_runtime.h>

constexpr int WARP_SIZE = 32;
constexpr int ROWS_PER_BLOCK = 4;

__global__ void gemv_kernel(const float* A, const float* x, float* y, int M, int N) {
    // Each warp has one row: threadIdx.y says which, and threadIdx.x is the lane.
    // 1. Let each lane add up every 32nd product.
    // 2. Add the 32 totals together, and let one lane store the result.
}

// A is M x N, and x has N elements. y, which the statement calls out, has M.
extern "C" void solve(const float* A, const float* x, float* y, int M, int N) {
    const int blocks = (M + ROWS_PER_BLOCK - 1) / ROWS_PER_BLOCK;
    gemv_kernel<<<blocks, dim3(WARP_SIZE, ROWS_PER_BLOCK)>>>(A, x, y, M, N);
}
