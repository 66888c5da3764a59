#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <mma.h>

using namespace nvcuda;

constexpr int TILE = 16;

// This gives the right values, but is refused: it does one multiply-add at a time.
__global__ void matmul(const __half* A, const __half* B, __half* out, int M, int N, int K) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;

    float sum = 0.0f;
    for (int start = 0; start < K; start += TILE) {
        a_tile[y][x] = row < M && start + x < K ? __half2float(A[row * K + start + x]) : 0.0f;
        b_tile[y][x] = start + y < K && column < N ? __half2float(B[(start + y) * N + column]) : 0.0f;
        __syncthreads();

        for (int k = 0; k < TILE; ++k) {
            sum += a_tile[y][k] * b_tile[k][x];
        }
        __syncthreads();
    }

    if (row < M && column < N) out[row * N + column] = __float2half(sum);
}

extern "C" void solve(const __half* A, const __half* B, __half* out, int M, int N, int K) {
    const dim3 blocks((N + TILE - 1) / TILE, (M + TILE - 1) / TILE);
    matmul<<<blocks, dim3(TILE, TILE)>>>(A, B, out, M, N, K);
}
