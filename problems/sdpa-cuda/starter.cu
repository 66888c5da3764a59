#include <cuda_runtime.h>
#include <math.h>

__global__ void scores_kernel(const float* Q, const float* K, float* scores, int N, int D) {
    // 1. One element of Q K^T / sqrt(D) for each thread.
}

__global__ void softmax_kernel(float* scores, int N) {
    // 2. The softmax of row blockIdx.x, in place, by the 32 lanes of one warp.
}

__global__ void output_kernel(const float* weights, const float* V, float* output, int N, int D) {
    // 3. One element of weights V for each thread.
}

// Q, K, V and output point to device memory, and each holds N rows of D floats.
extern "C" void solve(const float* Q, const float* K, const float* V, float* output, int N, int D) {
    float* scores;
    cudaMalloc(&scores, sizeof(float) * N * N);

    // In a block and in a grid, x counts columns and y counts rows.
    const int tile = 32;
    const dim3 block(tile, tile);
    const int token_tiles = (N + tile - 1) / tile;
    const int feature_tiles = (D + tile - 1) / tile;

    scores_kernel<<<dim3(token_tiles, token_tiles), block>>>(Q, K, scores, N, D);
    softmax_kernel<<<N, 32>>>(scores, N);
    output_kernel<<<dim3(feature_tiles, token_tiles), block>>>(scores, V, output, N, D);

    cudaDeviceSynchronize();
    cudaFree(scores);
}
