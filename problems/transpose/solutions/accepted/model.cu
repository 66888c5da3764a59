// A transpose in square tiles. Each is turned in shared memory, so that loads and stores are both coalesced.

#include <cuda_runtime.h>

constexpr int TILE = 32;
constexpr int BLOCK_ROWS = 8;

__global__ void transpose_kernel(const float* A, float* B, int M, int N) {
    // The spare element in each row spreads a column of the tile over all 32 banks.
    __shared__ float tile[TILE][TILE + 1];
    const int top = blockIdx.y * TILE;
    const int left = blockIdx.x * TILE;
    const int x = threadIdx.x;

    for (int y = threadIdx.y; y < TILE; y += BLOCK_ROWS) {
        if (top + y < M && left + x < N) {
            tile[y][x] = A[(top + y) * N + left + x];
        }
    }

    // A thread goes on to read what other warps have loaded.
    __syncthreads();

    for (int y = threadIdx.y; y < TILE; y += BLOCK_ROWS) {
        if (left + y < N && top + x < M) {
            B[(left + y) * M + top + x] = tile[x][y];
        }
    }
}

extern "C" void solve(const float* A, float* B, int M, int N) {
    const dim3 grid((N + TILE - 1) / TILE, (M + TILE - 1) / TILE);
    transpose_kernel<<<grid, dim3(TILE, BLOCK_ROWS)>>>(A, B, M, N);
}
