#include <cuda_runtime.h>

constexpr int THREADS = 256;

__global__ void cross_entropy_kernel(const float* logits, const int* target, float* loss, int B, int C) {
    // 1. Find the maximum of row blockIdx.x, and then its sum of exponentials, with all the threads.
    // 2. In one thread, work out the row's loss and add its share to the mean.
}

extern "C" void solve(const float* logits, const int* target, float* loss, int B, int C) {
    cross_entropy_kernel<<<B, THREADS>>>(logits, target, loss, B, C);
}
