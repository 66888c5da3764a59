// Max pooling. Each thread owns one output, and gathers its window.

#include <cuda_runtime.h>
#include <math.h>

__global__ void pool_kernel(const float* input, float* output, int W, int kH, int kW, int sH, int sW, int out_H,
                            int out_W) {
    const int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;

    // The whole window of a valid output lies within the image, so this guards the loads too.
    if (row >= out_H || column >= out_W) return;

    const float* corner = input + row * sH * W + column * sW;
    float best = -INFINITY;
    for (int i = 0; i < kH; ++i) {
        for (int j = 0; j < kW; ++j) best = fmaxf(best, corner[i * W + j]);
    }
    output[row * out_W + column] = best;
}

extern "C" void solve(const float* input, float* output, int H, int W, int kH, int kW, int sH, int sW) {
    // The division rounds down, which drops a window that would stick out.
    const int out_H = (H - kH) / sH + 1, out_W = (W - kW) / sW + 1;

    const dim3 block(32, 8), grid((out_W + block.x - 1) / block.x, (out_H + block.y - 1) / block.y);
    pool_kernel<<<grid, block>>>(input, output, W, kH, kW, sH, sW, out_H, out_W);
}
