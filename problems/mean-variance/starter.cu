#include <cuda_runtime.h>

constexpr int THREADS = 256, TILE = 4096;

struct Summary {
    float mean, squares;
};

__global__ void summary_kernel(const float* input, Summary* summaries, int N) {
    // 1. Store the mean of this block's TILE elements, and the sum of their squared distances from it.
}

__global__ void merge_kernel(const Summary* summaries, float* mean, float* variance, int N) {
    // 2. Work out how many elements each block had, and merge the summaries.
}

// input is what the statement calls x.
extern "C" void solve(const float* input, float* mean, float* variance, int N) {
    const int blocks = (N + TILE - 1) / TILE;

    Summary* summaries;
    cudaMalloc(&summaries, blocks * sizeof(Summary));
    summary_kernel<<<blocks, THREADS>>>(input, summaries, N);
    merge_kernel<<<1, THREADS>>>(summaries, mean, variance, N);
    cudaFree(summaries);
}
