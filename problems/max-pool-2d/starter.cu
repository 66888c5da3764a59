#include <cuda_runtime.h>
#include <math.h>

__global__ void pool_kernel(const float* input, float* output, int W, int kH, int kW, int sH, int sW, int out_H,
                            int out_W) {
    // 2. If this thread has an output, loop over its window and store the maximum.
}

// input and output are what the statement calls x and out.
extern "C" void solve(const float* input, float* output, int H, int W, int kH, int kW, int sH, int sW) {
    // 1. Work out the output's size.
    const int out_H = 1, out_W = 1;

    const dim3 block(32, 8), grid((out_W + block.x - 1) / block.x, (out_H + block.y - 1) / block.y);
    pool_kernel<<<grid, block>>>(input, output, W, kH, kW, sH, sW, out_H, out_W);
}
