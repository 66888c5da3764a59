// Sums of the input and of its squares, with an atomic for each warp, and then E[x^2] - mean^2.

#include <cuda_runtime.h>

__global__ void sums_kernel(const float* input, float* sums, int N) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = index < N ? input[index] : 0.0f;
    float squares = sum * sum;

    for (int distance = 16; distance > 0; distance /= 2) {
        sum += __shfl_down_sync(0xffffffff, sum, distance);
        squares += __shfl_down_sync(0xffffffff, squares, distance);
    }
    if (threadIdx.x % 32 == 0) {
        atomicAdd(&sums[0], sum);
        atomicAdd(&sums[1], squares);
    }
}

__global__ void finish_kernel(const float* sums, float* mean, float* variance, int N) {
    *mean = sums[0] / N;
    *variance = sums[1] / N - *mean * *mean;
}

extern "C" void solve(const float* input, float* mean, float* variance, int N) {
    float* sums;
    cudaMalloc(&sums, 2 * sizeof(float));
    cudaMemset(sums, 0, 2 * sizeof(float));

    sums_kernel<<<(N + 255) / 256, 256>>>(input, sums, N);
    finish_kernel<<<1, 1>>>(sums, mean, variance, N);
    cudaDeviceSynchronize();
    cudaFree(sums);
}
