#include <cuda_runtime.h>

constexpr int TILE = 32, BLOCK_ROWS = 8;

// This gives the right values, but is refused for its bank conflicts.
// Submit it as it is: the editor's margin then shows what each line costs.
__global__ void transpose(const float* A, float* out, int M, int N) {
    __shared__ float tile[TILE][TILE];
    const int top = blockIdx.y * TILE, left = blockIdx.x * TILE, lane = threadIdx.x;

    // A warp reads a row of A's tile.
    for (int row = threadIdx.y; row < TILE; row += BLOCK_ROWS) {
        if (top + row < M && left + lane < N) {
            tile[row][lane] = A[(top + row) * N + left + lane];
        }
    }
    __syncthreads();

    // A warp writes a row of out's tile, which is a column of the shared one.
    for (int column = threadIdx.y; column < TILE; column += BLOCK_ROWS) {
        if (left + column < N && top + lane < M) {
            const float value = tile[lane][column];
            out[(left + column) * M + top + lane] = value;
        }
    }
}

extern "C" void solve(const float* A, float* out, int M, int N) {
    const dim3 blocks((N + TILE - 1) / TILE, (M + TILE - 1) / TILE);
    transpose<<<blocks, dim3(TILE, BLOCK_ROWS)>>>(A, out, M, N);
}
