#include <cuda_runtime.h>

#include <cstdint>

constexpr int BLOCK_SIZE = 256;

__global__ void grey_kernel(const uint8_t* image, float* out, int pixel_count) {
    // 1. Find this thread's pixel, and check that it exists.
    // 2. Load its red, green and blue, and store their weighted sum.
}

// image holds H x W x 3 bytes, and out H x W floats.
extern "C" void solve(const uint8_t* image, float* out, int H, int W) {
    const int pixel_count = H * W;
    grey_kernel<<<(pixel_count + BLOCK_SIZE - 1) / BLOCK_SIZE, BLOCK_SIZE>>>(image, out, pixel_count);
}
