// A 2D convolution. A block copies a tile and its halo into shared memory, and computes from there.

#include <cuda_runtime.h>

constexpr int TILE = 32, WARPS = 8, PER_THREAD = TILE / WARPS, MAX_TAPS = 15, PATCH = TILE + MAX_TAPS - 1;

__global__ void conv_kernel(const float* input, const float* kernel, float* output, int H, int W, int kH,
                            int kW) {
    __shared__ float patch[PATCH][PATCH], weights[MAX_TAPS * MAX_TAPS];
    const int top = blockIdx.y * TILE, left = blockIdx.x * TILE;

    // The patch is larger than the block, so a thread fetches several pixels, even if it has no output.
    for (int r = threadIdx.y; r < TILE + kH - 1; r += WARPS) {
        for (int c = threadIdx.x; c < TILE + kW - 1; c += TILE) {
            patch[r][c] = top + r < H && left + c < W ? input[(top + r) * W + left + c] : 0.0f;
        }
    }

    // There are more threads than weights.
    const int thread = threadIdx.y * TILE + threadIdx.x;
    if (thread < kH * kW) weights[thread] = kernel[thread];
    __syncthreads();

    float totals[PER_THREAD] = {};
    for (int i = 0; i < kH; ++i) {
        for (int j = 0; j < kW; ++j) {
            const float weight = weights[i * kW + j];
            for (int step = 0; step < PER_THREAD; ++step) {
                totals[step] += patch[threadIdx.y + step * WARPS + i][threadIdx.x + j] * weight;
            }
        }
    }

    const int out_H = H - kH + 1, out_W = W - kW + 1;
    for (int step = 0; step < PER_THREAD; ++step) {
        const int row = top + threadIdx.y + step * WARPS, column = left + threadIdx.x;
        if (row < out_H && column < out_W) output[row * out_W + column] = totals[step];
    }
}

extern "C" void solve(const float* input, const float* kernel, float* output, int H, int W, int kH, int kW) {
    const int out_H = H - kH + 1, out_W = W - kW + 1;

    const dim3 grid((out_W + TILE - 1) / TILE, (out_H + TILE - 1) / TILE);
    conv_kernel<<<grid, dim3(TILE, WARPS)>>>(input, kernel, output, H, W, kH, kW);
}
