// A matrix-vector product. Each warp walks along one row, with its totals in registers.

#include <cuda_runtime.h>

constexpr int WARP_SIZE = 32;
constexpr int ROWS_PER_BLOCK = 4;
constexpr unsigned ALL_LANES = 0xffffffff;

__global__ void gemv_kernel(const float* A, const float* x, float* y, int M, int N) {
    const int lane = threadIdx.x;
    const int row = blockIdx.x * ROWS_PER_BLOCK + threadIdx.y;
    // The lanes of a warp leave together, so no shuffle misses a partner.
    if (row >= M) {
        return;
    }

    // In each step the warp reads 32 neighbouring elements.
    float total = 0.0f;
    for (int column = lane; column < N; column += WARP_SIZE) {
        total += A[row * N + column] * x[column];
    }

    // Each round halves the number of lanes whose totals still count.
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2) {
        total += __shfl_down_sync(ALL_LANES, total, distance);
    }
    if (lane == 0) {
        y[row] = total;
    }
}

extern "C" void solve(const float* A, const float* x, float* y, int M, int N) {
    const int blocks = (M + ROWS_PER_BLOCK - 1) / ROWS_PER_BLOCK;
    gemv_kernel<<<blocks, dim3(WARP_SIZE, ROWS_PER_BLOCK)>>>(A, x, y, M, N);
}
