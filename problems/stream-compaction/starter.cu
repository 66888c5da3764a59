#include <cuda_runtime.h>

constexpr int THREADS = 256;

__global__ void compact_kernel(const float* x, float* out, int* count, int N) {
    // 1. Load this thread's element, and find its rank among the positive ones of the warp or block.
    // 2. Let one thread reserve a stretch of out for them all, and tell the others where it starts.
    // 3. Store the element there, if it is positive.
}

// count does not start at zero: clear it with cudaMemset before the launch.
extern "C" void solve(const float* x, float* out, int* count, int N) {
    compact_kernel<<<(N + THREADS - 1) / THREADS, THREADS>>>(x, out, count, N);
}
