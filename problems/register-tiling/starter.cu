#include <cuda_runtime.h>

constexpr int TILE = 16;

// This gives the right values, but is refused: each multiply-add takes two loads from shared memory.
__global__ void matmul(const float* A, const float* B, float* out, int M, int N, int K) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;

    float sum = 0.0f;
    for (int start = 0; start < K; start += TILE) {
        a_tile[y][x] = row < M && start + x < K ? A[row * K + start + x] : 0.0f;
        b_tile[y][x] = start + y < K && column < N ? B[(start + y) * N + column] : 0.0f;
        __syncthreads();

        for (int k = 0; k < TILE; ++k) {
            sum += a_tile[y][k] * b_tile[k][x];
        }
        __syncthreads();
    }

    if (row < M && column < N) out[row * N + column] = sum;
}

extern "C" void solve(const float* A, const float* B, float* out, int M, int N, int K) {
    const dim3 blocks((N + TILE - 1) / TILE, (M + TILE - 1) / TILE);
    matmul<<<blocks, dim3(TILE, TILE)>>>(A, B, out, M, N, K);
}
