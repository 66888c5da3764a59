#include <cuda_runtime.h>

constexpr int THREADS = 256;

__global__ void rmsnorm_kernel(const float* input, const float* gamma, float* output, int N, float eps) {
    // 1. Add up the squares of this thread's share of row blockIdx.x.
    // 2. Add the threads' sums, so that each thread has the row's.
    // 3. Scale this thread's share, multiply by gamma, and store it.
}

// input and output are what the statement calls x and out.
extern "C" void solve(const float* input, const float* gamma, float* output, int M, int N, float eps) {
    rmsnorm_kernel<<<M, THREADS>>>(input, gamma, output, N, eps);
}
