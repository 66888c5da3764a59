#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void dropout_kernel(const float* input, const float* mask, float* output, float scale, int N) {
    // 1. Compute this thread's index, and check that it is below N.
    // 2. Store that element: scaled if the mask keeps it, and zero if not.
}

// input and output are the x and out of the statement. They and mask each hold N floats.
extern "C" void solve(const float* input, const float* mask, float* output, float p, int N) {
    const int blocks = (N + BLOCK_SIZE - 1) / BLOCK_SIZE;
    dropout_kernel<<<blocks, BLOCK_SIZE>>>(input, mask, output, 1.0f / (1.0f - p), N);
}
