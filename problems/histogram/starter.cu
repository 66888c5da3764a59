#include <cuda_runtime.h>

constexpr int BINS = 256, THREADS = 256, SHARE = 16384;

__global__ void histogram_kernel(const int* values, int* counts, int N) {
    // 1. Clear BINS counters in shared memory.
    // 2. Count this block's SHARE values there.
    // 3. Add those counters to counts.
}

// counts does not start at zero: clear it with cudaMemset before the launch.
extern "C" void solve(const int* values, int* counts, int N) {
    histogram_kernel<<<(N + SHARE - 1) / SHARE, THREADS>>>(values, counts, N);
}
