#include <cuda_runtime.h>

constexpr int THREADS = 256, MAX_BLOCKS = 1024;

__global__ void partial_kernel(const float* A, const float* B, float* partials, int N) {
    // 1. Loop over this thread's elements, and accumulate their products.
    // 2. Add up the block's accumulators, and store the sum in this block's slot.
}

__global__ void total_kernel(const float* partials, float* result, int blocks) {
    // 3. Add up the slots.
}

// A, B and result are what the statement calls a, b and out.
extern "C" void solve(const float* A, const float* B, float* result, int N) {
    const int blocks = min((N + THREADS - 1) / THREADS, MAX_BLOCKS);

    float* partials;
    cudaMalloc(&partials, blocks * sizeof(float));
    partial_kernel<<<blocks, THREADS>>>(A, B, partials, N);
    total_kernel<<<1, THREADS>>>(partials, result, blocks);
    cudaFree(partials);
}
