#include <cuda_runtime.h>

// A warp is 32 threads that follow each other in x, so here it is one row of the block.
constexpr int BLOCK_X = 32, BLOCK_Y = 8;

__global__ void scale_rows(const float* x, const float* scale, float* out, int M, int N) {
    // The lanes of a warp take neighbouring columns, which are neighbours in memory.
    const int column = blockIdx.x * BLOCK_X + threadIdx.x;
    const int row = blockIdx.y * BLOCK_Y + threadIdx.y;

    if (row < M && column < N) {
        out[row * N + column] = scale[row] * x[row * N + column];
    }
}

extern "C" void solve(const float* x, const float* scale, float* out, int M, int N) {
    const dim3 blocks((N + BLOCK_X - 1) / BLOCK_X, (M + BLOCK_Y - 1) / BLOCK_Y);
    scale_rows<<<blocks, dim3(BLOCK_X, BLOCK_Y)>>>(x, scale, out, M, N);
}
