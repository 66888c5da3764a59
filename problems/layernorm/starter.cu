#include <cuda_runtime.h>

constexpr int THREADS = 256;

__global__ void layernorm_kernel(
    const float* input, const float* gamma, const float* beta, float* output, int N, float eps) {
    // 1. Find the mean of row blockIdx.x, with all the threads of the block.
    // 2. Find its variance in the same way.
    // 3. Normalise this thread's share, apply gamma and beta, and store it.
}

// input and output are what the statement calls x and out.
extern "C" void solve(const float* input, const float* gamma, const float* beta, float* output, int M, int N, float eps) {
    layernorm_kernel<<<M, THREADS>>>(input, gamma, beta, output, N, eps);
}
