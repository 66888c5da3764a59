// Colour to grey. Each thread reads the three bytes of one pixel, and writes one float.

#include <cuda_runtime.h>

#include <cstdint>

constexpr int BLOCK_SIZE = 256;

__global__ void grey_kernel(const uint8_t* image, float* out, int pixel_count) {
    const int pixel = blockIdx.x * blockDim.x + threadIdx.x;
    if (pixel < pixel_count) {
        // The three loads fall in the same sectors, so device memory delivers each byte once.
        const uint8_t* rgb = image + 3 * pixel;
        out[pixel] = 0.299f * rgb[0] + 0.587f * rgb[1] + 0.114f * rgb[2];
    }
}

extern "C" void solve(const uint8_t* image, float* out, int H, int W) {
    const int pixel_count = H * W;
    grey_kernel<<<(pixel_count + BLOCK_SIZE - 1) / BLOCK_SIZE, BLOCK_SIZE>>>(image, out, pixel_count);
}
