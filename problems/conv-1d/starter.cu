#include <cuda_runtime.h>

constexpr int THREADS = 256, MAX_TAPS = 1024;

__constant__ float weights[MAX_TAPS];

__global__ void conv_kernel(const float* input, float* output, int length, int kN) {
    // 2. If this thread has an output, add up its taps and store the sum.
}

// input, which the statement calls x, kernel and output all point to device memory.
extern "C" void solve(const float* input, const float* kernel, float* output, int N, int kN) {
    // 1. Copy the filter into weights with cudaMemcpyToSymbol. Plain cudaMemcpy cannot reach it by name.

    const int length = N - kN + 1;
    conv_kernel<<<(length + THREADS - 1) / THREADS, THREADS>>>(input, output, length, kN);
}
