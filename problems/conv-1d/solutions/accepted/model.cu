// A 1D convolution, with the filter in constant memory. Each thread computes four outputs.

#include <cuda_runtime.h>

constexpr int THREADS = 256, PER_THREAD = 4, TILE = THREADS * PER_THREAD, MAX_TAPS = 1024;

__constant__ float weights[MAX_TAPS];

__global__ void conv_kernel(const float* input, float* output, int length, int kN) {
    // A thread's outputs lie THREADS apart, so that a warp always reads neighbours.
    const int first = blockIdx.x * TILE + threadIdx.x;

    float totals[PER_THREAD] = {};
    for (int tap = 0; tap < kN; ++tap) {
        // Every lane asks for the same address, which constant memory answers in one read.
        const float weight = weights[tap];
        for (int step = 0; step < PER_THREAD; ++step) {
            const int index = first + step * THREADS;
            if (index < length) totals[step] += input[index + tap] * weight;
        }
    }

    for (int step = 0; step < PER_THREAD; ++step) {
        if (first + step * THREADS < length) output[first + step * THREADS] = totals[step];
    }
}

extern "C" void solve(const float* input, const float* kernel, float* output, int N, int kN) {
    cudaMemcpyToSymbol(weights, kernel, kN * sizeof(float), 0, cudaMemcpyDeviceToDevice);

    const int length = N - kN + 1;
    conv_kernel<<<(length + TILE - 1) / TILE, THREADS>>>(input, output, length, kN);
}
