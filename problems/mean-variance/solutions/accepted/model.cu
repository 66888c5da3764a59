// Mean and variance in one pass over the input. Each block is summarised, and one block merges the summaries.

#include <cuda_runtime.h>

constexpr int WARP = 32, THREADS = 256, PER_THREAD = 16, TILE = THREADS * PER_THREAD;

struct Summary {
    float mean, squares;
};

__device__ int count_in(int block, int N) { return min(N - block * TILE, TILE); }

// Every thread of the block must call this, and every thread gets the total.
__device__ float block_sum(float sum) {
    __shared__ float warp_sums[THREADS / WARP];

    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        sum += __shfl_xor_sync(0xffffffff, sum, distance);
    }
    if (threadIdx.x % WARP == 0) warp_sums[threadIdx.x / WARP] = sum;
    __syncthreads();

    float total = 0.0f;
    for (int warp = 0; warp < THREADS / WARP; ++warp) total += warp_sums[warp];
    __syncthreads();  // The next call overwrites warp_sums.
    return total;
}

__global__ void summary_kernel(const float* input, Summary* summaries, int N) {
    const int count = count_in(blockIdx.x, N);

    float values[PER_THREAD], sum = 0.0f;
    for (int step = 0; step < PER_THREAD; ++step) {
        const int place = step * THREADS + threadIdx.x;
        values[step] = place < count ? input[blockIdx.x * TILE + place] : 0.0f;
        sum += values[step];
    }
    const float mean = block_sum(sum) / count;

    float squares = 0.0f;
    for (int step = 0; step < PER_THREAD; ++step) {
        const float distance = values[step] - mean;
        if (step * THREADS + threadIdx.x < count) squares += distance * distance;
    }
    squares = block_sum(squares);

    if (threadIdx.x == 0) summaries[blockIdx.x] = {mean, squares};
}

__global__ void merge_kernel(const Summary* summaries, float* mean, float* variance, int N) {
    float sum = 0.0f;
    for (int block = threadIdx.x; block * TILE < N; block += THREADS) {
        sum += count_in(block, N) * summaries[block].mean;
    }
    const float total_mean = block_sum(sum) / N;

    // The spread within the blocks, and the spread between them.
    float squares = 0.0f;
    for (int block = threadIdx.x; block * TILE < N; block += THREADS) {
        const float shift = summaries[block].mean - total_mean;
        squares += summaries[block].squares + count_in(block, N) * shift * shift;
    }
    squares = block_sum(squares);

    if (threadIdx.x == 0) {
        *mean = total_mean;
        *variance = squares / N;
    }
}

extern "C" void solve(const float* input, float* mean, float* variance, int N) {
    const int blocks = (N + TILE - 1) / TILE;

    Summary* summaries;
    cudaMalloc(&summaries, blocks * sizeof(Summary));
    summary_kernel<<<blocks, THREADS>>>(input, summaries, N);
    merge_kernel<<<1, THREADS>>>(summaries, mean, variance, N);
    cudaFree(summaries);
}
