#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void gelu_kernel(const float* input, float* output, int N) {
    // 1. Compute this thread's index, and check that it is below N.
    // 2. Store that element times the normal probability of a value below it.
}

// input and output, which the statement calls x and out, each hold N floats in device memory.
extern "C" void solve(const float* input, float* output, int N) {
    const int blocks = (N + BLOCK_SIZE - 1) / BLOCK_SIZE;
    gelu_kernel<<<blocks, BLOCK_SIZE>>>(input, output, N);
}
