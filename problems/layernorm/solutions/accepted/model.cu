// LayerNorm. Each block owns one row, and walks along it three times. The cache serves the last two.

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
    __syncthreads();  // The next call overwrites warp_sums.
    return total;
}

__global__ void layernorm_kernel(
    const float* input, const float* gamma, const float* beta, float* output, int N, float eps) {
    const float* x = input + blockIdx.x * N;
    float* out = output + blockIdx.x * N;

    float sum = 0.0f;
    for (int column = threadIdx.x; column < N; column += THREADS) {
        sum += x[column];
    }
    const float mean = block_sum(sum) / N;

    float squares = 0.0f;
    for (int column = threadIdx.x; column < N; column += THREADS) {
        squares += (x[column] - mean) * (x[column] - mean);
    }
    const float scale = rsqrtf(block_sum(squares) / N + eps);

    for (int column = threadIdx.x; column < N; column += THREADS) {
        out[column] = (x[column] - mean) * scale * gamma[column] + beta[column];
    }
}

extern "C" void solve(const float* input, const float* gamma, const float* beta, float* output, int M, int N, float eps) {
    layernorm_kernel<<<M, THREADS>>>(input, gamma, beta, output, N, eps);
}
