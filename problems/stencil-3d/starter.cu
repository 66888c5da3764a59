#include <cuda_runtime.h>

constexpr int COLUMNS = 32, ROWS = 8, PLANES = 16;

__global__ void stencil_kernel(const float* u, float* out, float alpha, int D, int H, int W) {
    // 1. Find this thread's (y, x), and whether it exists and whether it is interior.
    // 2. Walk along the block's stretch of z, with the cells below, at the centre and above in registers.
    // 3. In each step, load the four neighbours within the plane, and store the new or the copied value.
}

extern "C" void solve(const float* u, float* out, float alpha, int D, int H, int W) {
    const dim3 grid((W + COLUMNS - 1) / COLUMNS, (H + ROWS - 1) / ROWS, (D + PLANES - 1) / PLANES);
    stencil_kernel<<<grid, dim3(COLUMNS, ROWS)>>>(u, out, alpha, D, H, W);
}
