// The sum of a vector: in registers within a thread, in a tree within a block, atomically between blocks.

#include <cuda_runtime.h>

constexpr int THREADS = 256, PER_THREAD = 16, TILE = THREADS * PER_THREAD;

__global__ void sum_kernel(const float* input, float* result, int N) {
    __shared__ float sums[THREADS];

    // A thread's elements lie THREADS apart, so that a warp reads neighbours in each step.
    float sum = 0.0f;
    for (int step = 0; step < PER_THREAD; ++step) {
        const int index = blockIdx.x * TILE + step * THREADS + threadIdx.x;
        if (index < N) sum += input[index];
    }
    sums[threadIdx.x] = sum;

    // Each round reads what other warps wrote in the round before.
    for (int distance = THREADS / 2; distance > 0; distance /= 2) {
        __syncthreads();
        if (threadIdx.x < distance) sums[threadIdx.x] += sums[threadIdx.x + distance];
    }

    if (threadIdx.x == 0) atomicAdd(result, sums[0]);
}

extern "C" void solve(const float* input, float* result, int N) {
    cudaMemset(result, 0, sizeof(float));
    sum_kernel<<<(N + TILE - 1) / TILE, THREADS>>>(input, result, N);
}
