// A dot product in two stages. The order of the additions is fixed, so every run gives the same bits.

#include <cuda_runtime.h>

constexpr int WARP = 32, THREADS = 256, MAX_BLOCKS = 1024;

// Every thread of the block must call this. Only thread 0 gets the total.
__device__ float block_sum(float sum) {
    __shared__ float warp_sums[THREADS / WARP];

    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        sum += __shfl_down_sync(0xffffffff, sum, distance);
    }
    if (threadIdx.x % WARP == 0) warp_sums[threadIdx.x / WARP] = sum;
    __syncthreads();

    if (threadIdx.x == 0) {
        for (int warp = 1; warp < THREADS / WARP; ++warp) sum += warp_sums[warp];
    }
    return sum;
}

__global__ void partial_kernel(const float* A, const float* B, float* partials, int N) {
    float sum = 0.0f;
#pragma unroll 4
    for (int index = blockIdx.x * THREADS + threadIdx.x; index < N; index += gridDim.x * THREADS) {
        sum += A[index] * B[index];
    }

    sum = block_sum(sum);
    if (threadIdx.x == 0) partials[blockIdx.x] = sum;
}

__global__ void total_kernel(const float* partials, float* result, int blocks) {
    float sum = 0.0f;
    for (int slot = threadIdx.x; slot < blocks; slot += THREADS) sum += partials[slot];

    sum = block_sum(sum);
    if (threadIdx.x == 0) *result = sum;
}

extern "C" void solve(const float* A, const float* B, float* result, int N) {
    const int blocks = min((N + THREADS - 1) / THREADS, MAX_BLOCKS);

    float* partials;
    cudaMalloc(&partials, blocks * sizeof(float));
    partial_kernel<<<blocks, THREADS>>>(A, B, partials, N);
    total_kernel<<<1, THREADS>>>(partials, result, blocks);
    cudaFree(partials);
}
