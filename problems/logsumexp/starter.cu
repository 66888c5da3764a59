#include <cuda_runtime.h>
#include <math.h>

constexpr int THREADS = 256;

__global__ void logsumexp_kernel(const float* x, float* out, int N) {
    // 1. Loop over this thread's columns of the block's row, keeping a maximum and a sum of exponentials.
    // 2. Merge the threads' pairs.
    // 3. Let one thread store the maximum plus the logarithm of the sum.
}

extern "C" void solve(const float* x, float* out, int M, int N) {
    logsumexp_kernel<<<M, THREADS>>>(x, out, N);
}
