// MX quantisation in one pass over x. Every operation is exact, except the one rounding that is asked for.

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

// The exponent field of a float32. Zero gives -127.
__device__ int floor_log2(float magnitude) { return (__float_as_int(magnitude) >> 23) - 127; }

__device__ float power_of_two(int exponent) { return __int_as_float((exponent + 127) << 23); }

__device__ uint8_t encode(float value, int shared, Format format) {
    const float scaled = fminf(fabsf(value) * power_of_two(-shared), format.largest);

    // The format's values lie 2^(exponent - mantissa_bits) apart. The subnormals keep the spacing of emin.
    const int emin = 2 - (1 << (format.exponent_bits - 1));
    const int exponent = max(floor_log2(scaled), emin);
    const int steps = __float2int_rn(scaled * power_of_two(format.mantissa_bits - exponent));

    // The steps include a normal number's leading one. Adding them completes the exponent field, and lets
    // a mantissa that was rounded up carry into it.
    const int code = ((exponent - emin) << format.mantissa_bits) + steps;
    const int sign = __float_as_uint(value) >> 31;
    return code | sign << (format.exponent_bits + format.mantissa_bits);
}

__global__ void quantize_kernel(const float4* x, uint8_t* scales, uchar4* codes, int quads, Format format) {
    // Each thread has four elements. One past the end stays for the shuffles, which name the whole warp.
    const int quad = blockIdx.x * blockDim.x + threadIdx.x;
    const float4 v = quad < quads ? x[quad] : float4{};

    float peak = fmaxf(fmaxf(fabsf(v.x), fabsf(v.y)), fmaxf(fabsf(v.z), fabsf(v.w)));
    for (int partner = 1; partner < LANES_PER_SCALE; partner *= 2) {
        peak = fmaxf(peak, __shfl_xor_sync(0xffffffff, peak, partner));
    }
    if (quad >= quads) {
        return;
    }

    // A block of zeros ends at the lower bound. No float32 is large enough to reach the upper one.
    const int shared = max(floor_log2(peak) - format.emax, -127);
    if (quad % LANES_PER_SCALE == 0) {
        scales[quad / LANES_PER_SCALE] = shared + 127;
    }
    codes[quad] = make_uchar4(
        encode(v.x, shared, format), encode(v.y, shared, format), encode(v.z, shared, format),
        encode(v.w, shared, format)
    );
}

extern "C" void solve(const float* x, int fmt, uint8_t* scales, uint8_t* codes, int M, int K) {
    const int quads = M * K / 4;
    quantize_kernel<<<(quads + BLOCK_SIZE - 1) / BLOCK_SIZE, BLOCK_SIZE>>>(
        reinterpret_cast<const float4*>(x), scales, reinterpret_cast<uchar4*>(codes), quads, FORMATS[fmt]
    );
}
