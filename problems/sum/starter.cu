#include <cuda_runtime.h>

constexpr int THREADS = 256;

__global__ void sum_kernel(const float* input, float* result, int N) {
    // 1. Put this thread's share of the input into shared memory.
    // 2. Add up the block's values in a tree.
    // 3. Let one thread add the block's total to the result.
}

// input and result are what the statement calls x and out. Both point to device memory.
// The result does not start at zero.
extern "C" void solve(const float* input, float* result, int N) {
    sum_kernel<<<(N + THREADS - 1) / THREADS, THREADS>>>(input, result, N);
}
