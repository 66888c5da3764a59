#include <cuda_runtime.h>
#include <math.h>

constexpr int TILE = 16;
constexpr int WARP_SIZE = 32;

__global__ void scores_kernel(
    const float* Q, const float* K, float* scores, int M, int N, int D, float scale
) {
    // Stage 1: one TILE x TILE tile of Q K^T * scale.
}

__global__ void softmax_kernel(float* scores, int N) {
    // Stage 2: the softmax of one row, in place, by one warp.
}

__global__ void output_kernel(const float* weights, const float* V, float* out, int M, int N, int D) {
    // Stage 3: one TILE x TILE tile of weights V.
}

static dim3 tiles_of(int rows, int columns) {
    return dim3((columns + TILE - 1) / TILE, (rows + TILE - 1) / TILE);
}

// Q and out are M x D. K and V are N x D.
extern "C" void solve(const float* Q, const float* K, const float* V, float* out, int M, int D, int N) {
    float* scores;
    cudaMalloc(&scores, sizeof(float) * M * N);

    const dim3 threads(TILE, TILE);
    scores_kernel<<<tiles_of(M, N), threads>>>(Q, K, scores, M, N, D, 1.0f / sqrtf(D));
    softmax_kernel<<<M, WARP_SIZE>>>(scores, N);
    output_kernel<<<tiles_of(M, D), threads>>>(scores, V, out, M, N, D);

    cudaFree(scores);
}
