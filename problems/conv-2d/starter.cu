#include <cuda_runtime.h>

constexpr int TILE = 32, MAX_TAPS = 15, PATCH = TILE + MAX_TAPS - 1;

__global__ void conv_kernel(const float* input, const float* kernel, float* output, int H, int W, int kH,
                            int kW) {
    // 1. Copy this tile's patch, halo included, into a shared array of PATCH x PATCH floats.
    // 2. Wait for the whole block.
    // 3. If this thread has an output, add up its taps and store the sum.
}

// input and output are what the statement calls x and out.
extern "C" void solve(const float* input, const float* kernel, float* output, int H, int W, int kH, int kW) {
    const int out_H = H - kH + 1, out_W = W - kW + 1;

    const dim3 grid((out_W + TILE - 1) / TILE, (out_H + TILE - 1) / TILE);
    conv_kernel<<<grid, dim3(TILE, TILE)>>>(input, kernel, output, H, W, kH, kW);
}
