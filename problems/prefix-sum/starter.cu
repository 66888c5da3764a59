#include <cuda_runtime.h>

constexpr int THREADS = 256, TILE = 4096;

__global__ void totals_kernel(const float* x, float* totals, int N) {
    // 1. Store the total of this block's TILE elements.
}

__global__ void scan_kernel(const float* x, const float* totals, float* out, int N) {
    // 2. Add up the totals of the blocks before this one.
    // 3. Scan this block's elements, add that carry, and store them.
}

extern "C" void solve(const float* x, float* out, int N) {
    const int blocks = (N + TILE - 1) / TILE;

    float* totals;
    cudaMalloc(&totals, blocks * sizeof(float));
    totals_kernel<<<blocks, THREADS>>>(x, totals, N);
    scan_kernel<<<blocks, THREADS>>>(x, totals, out, N);
    cudaFree(totals);
}
