#include <cuda_runtime.h>
#include <math.h>

constexpr int WARP = 32;

__global__ void top_k_kernel(const float* x, int k, float* values, int* indices, int N) {
    extern __shared__ float row[];

    // 1. Copy this block's row into shared memory.
    // 2. k times: store its maximum and that column, and strike the column out.
}

extern "C" void solve(const float* x, int k, float* values, int* indices, int M, int N) {
    top_k_kernel<<<M, WARP, N * sizeof(float)>>>(x, k, values, indices, N);
}
