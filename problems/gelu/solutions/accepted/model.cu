// GELU with the error function. The arithmetic hides behind the wait for memory.

#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void gelu_kernel(const float* input, float* output, int N) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < N) {
        // The constant is 1 / sqrt(2). Each f keeps the arithmetic in float32.
        const float x = input[index];
        output[index] = 0.5f * x * (1.0f + erff(x * 0.70710678f));
    }
}

extern "C" void solve(const float* input, float* output, int N) {
    const int blocks = (N + BLOCK_SIZE - 1) / BLOCK_SIZE;
    gelu_kernel<<<blocks, BLOCK_SIZE>>>(input, output, N);
}
