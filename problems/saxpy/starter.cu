#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void saxpy_kernel(float a, const float* x, const float* y, float* out, int N) {
    // 1. Compute this thread's index, and check that it is below N.
    // 2. Store a times that element of x, plus that element of y.
}

// a is a number. x, y and out each hold N floats in device memory.
extern "C" void solve(float a, const float* x, const float* y, float* out, int N) {
    const int blocks = (N + BLOCK_SIZE - 1) / BLOCK_SIZE;
    saxpy_kernel<<<blocks, BLOCK_SIZE>>>(a, x, y, out, N);
}
