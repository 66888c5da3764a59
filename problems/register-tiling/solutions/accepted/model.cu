#include <cuda_runtime.h>

// A block of 16 x 16 threads makes 64 x 64 results, so each thread makes 4 x 4.
constexpr int SIDE = 16, EACH = 4, TILE = SIDE * EACH, DEPTH = 16;

__global__ void matmul(const float* A, const float* B, float* out, int M, int N, int K) {
    // The two rows of threads in a warp read neighbouring rows of a_tile, which lie in different banks.
    __shared__ float a_tile[TILE][DEPTH], b_tile[DEPTH][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int top = blockIdx.y * TILE, left = blockIdx.x * TILE;

    float sums[EACH][EACH] = {};
    for (int start = 0; start < K; start += DEPTH) {
        for (int at = y * SIDE + x; at < TILE * DEPTH; at += SIDE * SIDE) {
            const int row = top + at / DEPTH, a_k = start + at % DEPTH;
            const int b_k = start + at / TILE, column = left + at % TILE;
            a_tile[at / DEPTH][at % DEPTH] = row < M && a_k < K ? A[row * K + a_k] : 0.0f;
            b_tile[at / TILE][at % TILE] = b_k < K && column < N ? B[b_k * N + column] : 0.0f;
        }
        __syncthreads();

        // Eight loads feed 16 multiply-adds. A thread's rows and columns lie SIDE apart.
#pragma unroll
        for (int k = 0; k < DEPTH; ++k) {
            float a[EACH], b[EACH];
            for (int i = 0; i < EACH; ++i) a[i] = a_tile[y + i * SIDE][k];
            for (int j = 0; j < EACH; ++j) b[j] = b_tile[k][x + j * SIDE];

            for (int i = 0; i < EACH; ++i) {
                for (int j = 0; j < EACH; ++j) sums[i][j] += a[i] * b[j];
            }
        }
        __syncthreads();  // The next round overwrites the tiles.
    }

    for (int i = 0; i < EACH; ++i) {
        for (int j = 0; j < EACH; ++j) {
            const int row = top + y + i * SIDE, column = left + x + j * SIDE;
            if (row < M && column < N) out[row * N + column] = sums[i][j];
        }
    }
}

extern "C" void solve(const float* A, const float* B, float* out, int M, int N, int K) {
    const dim3 blocks((N + TILE - 1) / TILE, (M + TILE - 1) / TILE);
    matmul<<<blocks, dim3(SIDE, SIDE)>>>(A, B, out, M, N, K);
}
