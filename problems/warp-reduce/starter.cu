#include <cuda_runtime.h>

constexpr int THREADS = 256;

// This gives the right values, but is refused: a block goes through shared memory, and nine barriers, for one row.
__global__ void row_sums(const float* x, float* out, int M, int N) {
    __shared__ float sums[THREADS];
    const int row = blockIdx.x;

    float sum = 0.0f;
    for (int column = threadIdx.x; column < N; column += THREADS) {
        sum += x[row * N + column];
    }
    sums[threadIdx.x] = sum;
    __syncthreads();

    for (int distance = THREADS / 2; distance > 0; distance /= 2) {
        if (threadIdx.x < distance) sums[threadIdx.x] += sums[threadIdx.x + distance];
        __syncthreads();
    }

    if (threadIdx.x == 0) out[row] = sums[0];
}

extern "C" void solve(const float* x, float* out, int M, int N) {
    row_sums<<<M, THREADS>>>(x, out, M, N);
}
