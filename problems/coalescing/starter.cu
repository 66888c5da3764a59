#include <cuda_runtime.h>

constexpr int BLOCK_X = 32, BLOCK_Y = 8;

// This gives the right values, but is refused for the sectors that it touches.
// Submit it as it is: the editor's margin then shows what each line costs.
__global__ void scale_rows(const float* x, const float* scale, float* out, int M, int N) {
    const int row = blockIdx.x * BLOCK_X + threadIdx.x;
    const int column = blockIdx.y * BLOCK_Y + threadIdx.y;

    if (row < M && column < N) {
        out[row * N + column] = scale[row] * x[row * N + column];
    }
}

extern "C" void solve(const float* x, const float* scale, float* out, int M, int N) {
    const dim3 blocks((M + BLOCK_X - 1) / BLOCK_X, (N + BLOCK_Y - 1) / BLOCK_Y);
    scale_rows<<<blocks, dim3(BLOCK_X, BLOCK_Y)>>>(x, scale, out, M, N);
}
