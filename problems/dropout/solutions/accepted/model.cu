// Dropout with a given mask. Only the bounds decide what is stored, and the mask decides its value.

#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void dropout_kernel(const float* input, const float* mask, float* output, float scale, int N) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < N) {
        // A dropped element is written too, as zero.
        output[index] = input[index] * mask[index] * scale;
    }
}

extern "C" void solve(const float* input, const float* mask, float* output, float p, int N) {
    const int blocks = (N + BLOCK_SIZE - 1) / BLOCK_SIZE;
    dropout_kernel<<<blocks, BLOCK_SIZE>>>(input, mask, output, 1.0f / (1.0f - p), N);
}
