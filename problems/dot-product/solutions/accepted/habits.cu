// An atomic for each element: slow, and the least accurate order of addition, but right.

#include <cuda_runtime.h>

__global__ void dot_kernel(const float* A, const float* B, float* result, int N) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < N) atomicAdd(result, A[index] * B[index]);
}

extern "C" void solve(const float* A, const float* B, float* result, int N) {
    cudaMemset(result, 0, sizeof(float));
    dot_kernel<<<(N + 255) / 256, 256>>>(A, B, result, N);
    cudaDeviceSynchronize();
}
