// Cross-entropy. Each block turns one row into one number, and adds that to the mean.

#include <cmath>
#include <cuda_runtime.h>

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / 32;

// Combines one value from each thread of the block, and returns the result to all of them.
template <typename Combine>
__device__ float block_reduce(float value, Combine combine) {
    __shared__ float warp_results[WARPS];
    for (int distance = 16; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(0xffffffff, value, distance));
    }
    if (threadIdx.x % 32 == 0) {
        warp_results[threadIdx.x / 32] = value;
    }
    __syncthreads();

    float result = warp_results[0];
    for (int warp = 1; warp < WARPS; ++warp) {
        result = combine(result, warp_results[warp]);
    }
    return result;
}

__global__ void cross_entropy_kernel(const float* logits, const int* target, float* loss, int B, int C) {
    const float* row = logits + blockIdx.x * C;

    float largest = -INFINITY;
    for (int column = threadIdx.x; column < C; column += THREADS) {
        largest = fmaxf(largest, row[column]);
    }
    largest = block_reduce(largest, [](float a, float b) { return fmaxf(a, b); });

    float total = 0.0f;
    for (int column = threadIdx.x; column < C; column += THREADS) {
        total += expf(row[column] - largest);
    }
    // Each lambda makes its own copy of block_reduce, so the two calls share no array.
    total = block_reduce(total, [](float a, float b) { return a + b; });

    // The target's probability could round to zero, so only its logarithm is ever formed.
    if (threadIdx.x == 0) {
        const float row_loss = logf(total) + (largest - row[target[blockIdx.x]]);
        atomicAdd(loss, row_loss / B);
    }
}

extern "C" void solve(const float* logits, const int* target, float* loss, int B, int C) {
    cudaMemset(loss, 0, sizeof(float));
    cross_entropy_kernel<<<B, THREADS>>>(logits, target, loss, B, C);
}
