#include <cuda_runtime.h>

constexpr int WARP = 32, THREADS = 256;

// Every thread of the block calls this, and gets the sum of all their values.
__device__ float block_sum(float value) {
    __shared__ float partial[THREADS / WARP];

    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        value += __shfl_down_sync(0xffffffff, value, distance);
    }
    if (threadIdx.x % WARP == 0) partial[threadIdx.x / WARP] = value;
    __syncthreads();

    float sum = 0.0f;
    for (int warp = 0; warp < THREADS / WARP; ++warp) sum += partial[warp];
    return sum;
}

// A block for each row. On a GPU this is right nearly every time, and it has three races.
__global__ void row_statistics(const float* x, float* variance, int* negatives, int N) {
    __shared__ int in_row;
    const float* row = x + blockIdx.x * N;

    if (blockIdx.x == 0 && threadIdx.x == 0) *negatives = 0;
    if (threadIdx.x == 0) in_row = 0;

    float sum = 0.0f;
    int own = 0;
    for (int column = threadIdx.x; column < N; column += THREADS) {
        sum += row[column];
        own += row[column] < 0.0f;
    }
    atomicAdd(&in_row, own);
    const float mean = block_sum(sum) / N;

    float squares = 0.0f;
    for (int column = threadIdx.x; column < N; column += THREADS) {
        squares += (row[column] - mean) * (row[column] - mean);
    }
    squares = block_sum(squares);

    if (threadIdx.x == 0) {
        variance[blockIdx.x] = squares / N;
        atomicAdd(negatives, in_row);
    }
}

extern "C" void solve(const float* x, float* variance, int* negatives, int M, int N) {
    row_statistics<<<M, THREADS>>>(x, variance, negatives, N);
}
