// Vector addition. Each thread adds one element.

#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void add_kernel(const float* x, const float* y, float* out, int N) {
    // Neighbouring threads get neighbouring addresses, so the GPU merges their accesses into a few wide ones.
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < N) {
        out[index] = x[index] + y[index];
    }
}

extern "C" void solve(const float* x, const float* y, float* out, int N) {
    // Round up, so that the elements after the last full block get threads too.
    const int blocks = (N + BLOCK_SIZE - 1) / BLOCK_SIZE;
    add_kernel<<<blocks, BLOCK_SIZE>>>(x, y, out, N);
}
