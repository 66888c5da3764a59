#include <cuda_runtime.h>

#include <cstdint>

constexpr int BLOCK_SIZE = 256;
constexpr int LANES_PER_SCALE = 8;

struct Format {
    int exponent_bits;
    int mantissa_bits;
    int emax;
    float largest;
};

// In the order of fmt: e4m3, e5m2, e2m3, e3m2 and e2m1.
constexpr Format FORMATS[] = {
    {4, 3, 8, 448.0f}, {5, 2, 15, 57344.0f}, {2, 3, 2, 7.5f}, {3, 2, 4, 28.0f}, {2, 1, 2, 6.0f},
};

__global__ void quantize_kernel(const float4* x, uint8_t* scales, uchar4* codes, int quads, Format format) {
    // Each thread has four elements, so eight neighbouring lanes share a scale.
    // 1. Find the largest magnitude of those lanes, and store their scale.
    // 2. Scale, saturate and round each element.
    // 3. Put the sign, exponent and mantissa together, and store the codes.
}

extern "C" void solve(const float* x, int fmt, uint8_t* scales, uint8_t* codes, int M, int K) {
    const int quads = M * K / 4;
    quantize_kernel<<<(quads + BLOCK_SIZE - 1) / BLOCK_SIZE, BLOCK_SIZE>>>(
        reinterpret_cast<const float4*>(x), scales, reinterpret_cast<uchar4*>(codes), quads, FORMATS[fmt]
    );
}
