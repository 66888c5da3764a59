#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void add_kernel(const float* x, const float* y, float* out, int N) {
    // 1. Compute this thread's index from blockIdx.x, blockDim.x and threadIdx.x.
    // 2. If it is below N, store the sum of that element of x and of y.
}

// x, y and out point to device memory, and each holds N floats.
extern "C" void solve(const float* x, const float* y, float* out, int N) {
    const int blocks = (N + BLOCK_SIZE - 1) / BLOCK_SIZE;
    add_kernel<<<blocks, BLOCK_SIZE>>>(x, y, out, N);
}
