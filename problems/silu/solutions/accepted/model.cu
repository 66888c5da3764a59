// SiLU, in the form in which an overflow gives the right answer.

#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void silu_kernel(const float* input, float* output, int N) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < N) {
        // Below about -88 the denominator is infinite, and the quotient is zero, as it should be.
        const float x = input[index];
        output[index] = x / (1.0f + expf(-x));
    }
}

extern "C" void solve(const float* input, float* output, int N) {
    const int blocks = (N + BLOCK_SIZE - 1) / BLOCK_SIZE;
    silu_kernel<<<blocks, BLOCK_SIZE>>>(input, output, N);
}
