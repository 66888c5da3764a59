#include <cuda_runtime.h>

constexpr int WARP = 32, WARPS = 8;

__global__ void row_sums(const float* x, float* out, int M, int N) {
    const int row = blockIdx.x * WARPS + threadIdx.y, lane = threadIdx.x;

    // All lanes of a warp have the same row, so they leave together.
    if (row >= M) return;

    float sum = 0.0f;
    for (int column = lane; column < N; column += WARP) {
        sum += x[row * N + column];
    }

    // Each step folds the upper half of the remaining lanes onto the lower half.
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        sum += __shfl_down_sync(0xffffffff, sum, distance);
    }

    if (lane == 0) out[row] = sum;
}

extern "C" void solve(const float* x, float* out, int M, int N) {
    row_sums<<<(M + WARPS - 1) / WARPS, dim3(WARP, WARPS)>>>(x, out, M, N);
}
