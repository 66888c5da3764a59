#include <cuda_runtime.h>
#include <math.h>

__global__ void sort_kernel(const float* x, float* out, int N, int length) {
    extern __shared__ float row[];

    // 1. Copy this block's row into shared memory, padded to length.
    // 2. For each size and distance, let each thread put one pair in order.
    // 3. Store the first N places.
}

extern "C" void solve(const float* x, float* out, int M, int N) {
    int length = 2;
    while (length < N) length *= 2;

    sort_kernel<<<M, length / 2, length * sizeof(float)>>>(x, out, N, length);
}
