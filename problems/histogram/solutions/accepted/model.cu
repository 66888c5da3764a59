// A histogram. Each block counts its share of the values in shared memory, and adds the totals to the output.

#include <cuda_runtime.h>

// A thread for each bin.
constexpr int BINS = 256, THREADS = BINS, SHARE = 16384;

__global__ void histogram_kernel(const int* values, int* counts, int N) {
    __shared__ int bins[BINS];
    bins[threadIdx.x] = 0;
    __syncthreads();  // All are cleared.

    const int first = blockIdx.x * SHARE, end = min(first + SHARE, N);
#pragma unroll 8
    for (int index = first + threadIdx.x; index < end; index += THREADS) {
        atomicAdd(&bins[values[index]], 1);
    }
    __syncthreads();  // All are final.

    if (bins[threadIdx.x] > 0) atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}

extern "C" void solve(const int* values, int* counts, int N) {
    cudaMemset(counts, 0, BINS * sizeof(int));
    histogram_kernel<<<(N + SHARE - 1) / SHARE, THREADS>>>(values, counts, N);
}
