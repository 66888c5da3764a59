// RMSNorm. Each block owns one row, and its threads walk along it side by side.

#include <cuda_runtime.h>

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / 32;

// The sum of one value from each thread of the block, returned to all of them.
__device__ float block_sum(float value) {
    __shared__ float warp_sums[WARPS];
    for (int distance = 16; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(0xffffffff, value, distance);
    }
    if (threadIdx.x % 32 == 0) {
        warp_sums[threadIdx.x / 32] = value;
    }
    __syncthreads();

    float total = 0.0f;
    for (int warp = 0; warp < WARPS; ++warp) {
        total += warp_sums[warp];
    }
    return total;
}

__global__ void rmsnorm_kernel(const float* input, const float* gamma, float* output, int N, float eps) {
    const float* x = input + blockIdx.x * N;
    float* out = output + blockIdx.x * N;

    float squares = 0.0f;
    for (int column = threadIdx.x; column < N; column += THREADS) {
        squares += x[column] * x[column];
    }
    const float scale = rsqrtf(block_sum(squares) / N + eps);

    // The row was read a moment ago, so this second read finds it in the cache.
    for (int column = threadIdx.x; column < N; column += THREADS) {
        out[column] = x[column] * scale * gamma[column];
    }
}

extern "C" void solve(const float* input, const float* gamma, float* output, int M, int N, float eps) {
    rmsnorm_kernel<<<M, THREADS>>>(input, gamma, output, N, eps);
}
