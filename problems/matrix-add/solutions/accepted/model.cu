// Matrix addition. Each block adds one tile, and each thread one element.

#include <cuda_runtime.h>

constexpr int TILE_WIDTH = 32;
constexpr int TILE_HEIGHT = 8;

__global__ void add_kernel(const float* A, const float* B, float* C, int M, int N) {
    // The threads of a warp differ in x, so they touch neighbouring elements of one row.
    const int column = blockIdx.x * blockDim.x + threadIdx.x;
    const int row = blockIdx.y * blockDim.y + threadIdx.y;

    if (row < M && column < N) {
        const int offset = row * N + column;
        C[offset] = A[offset] + B[offset];
    }
}

extern "C" void solve(const float* A, const float* B, float* C, int M, int N) {
    const dim3 grid((N + TILE_WIDTH - 1) / TILE_WIDTH, (M + TILE_HEIGHT - 1) / TILE_HEIGHT);
    add_kernel<<<grid, dim3(TILE_WIDTH, TILE_HEIGHT)>>>(A, B, C, M, N);
}
