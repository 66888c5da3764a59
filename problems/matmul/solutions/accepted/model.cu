// A tiled matrix product. Each value that a block loads is used for a whole row or column of its tile.

#include <cuda_runtime.h>

constexpr int TILE = 16;

__global__ void matmul_kernel(const float* A, const float* B, float* C, int M, int N, int K) {
    __shared__ float a_tile[TILE][TILE];
    __shared__ float b_tile[TILE][TILE];

    // Neighbouring threads differ in x, so x goes along the rows.
    const int x = threadIdx.x;
    const int y = threadIdx.y;
    const int row = blockIdx.y * TILE + y;
    const int column = blockIdx.x * TILE + x;

    float total = 0.0f;
    for (int start = 0; start < K; start += TILE) {
        // A thread past the edge of C still loads for the others. The padding is zero, so it adds nothing.
        a_tile[y][x] = row < M && start + x < K ? A[row * K + start + x] : 0.0f;
        b_tile[y][x] = start + y < K && column < N ? B[(start + y) * N + column] : 0.0f;
        __syncthreads();

        for (int inner = 0; inner < TILE; ++inner) {
            total += a_tile[y][inner] * b_tile[inner][x];
        }
        // The next step overwrites the tiles, so all threads must have finished with them.
        __syncthreads();
    }

    if (row < M && column < N) {
        C[row * N + column] = total;
    }
}

extern "C" void solve(const float* A, const float* B, float* C, int M, int N, int K) {
    const dim3 grid((N + TILE - 1) / TILE, (M + TILE - 1) / TILE);
    matmul_kernel<<<grid, dim3(TILE, TILE)>>>(A, B, C, M, N, K);
}
