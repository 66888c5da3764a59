// ReLU. Every thread does the same work, whatever the sign of its element.

#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void relu_kernel(const float* input, float* output, int N) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < N) {
        // fmaxf is one instruction, so the lanes of a warp never part.
        output[index] = fmaxf(input[index], 0.0f);
    }
}

extern "C" void solve(const float* input, float* output, int N) {
    const int blocks = (N + BLOCK_SIZE - 1) / BLOCK_SIZE;
    relu_kernel<<<blocks, BLOCK_SIZE>>>(input, output, N);
}
