// SAXPY. The number a comes with the launch, so only the vectors are loaded.

#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void saxpy_kernel(float a, const float* x, const float* y, float* out, int N) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < N) {
        // The compiler makes one instruction of the product and the sum.
        out[index] = a * x[index] + y[index];
    }
}

extern "C" void solve(float a, const float* x, const float* y, float* out, int N) {
    const int blocks = (N + BLOCK_SIZE - 1) / BLOCK_SIZE;
    saxpy_kernel<<<blocks, BLOCK_SIZE>>>(a, x, y, out, N);
}
