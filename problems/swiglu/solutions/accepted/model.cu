// SwiGLU. The data is bfloat16 in memory and float32 in registers, so it is rounded only once.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void swiglu_kernel(const __nv_bfloat16* gate, const __nv_bfloat16* up, __nv_bfloat16* out, int N) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < N) {
        // Widening is exact, and costs no memory traffic.
        const float g = __bfloat162float(gate[index]);
        const float u = __bfloat162float(up[index]);
        out[index] = __float2bfloat16(g / (1.0f + expf(-g)) * u);
    }
}

extern "C" void solve(const __nv_bfloat16* gate, const __nv_bfloat16* up, __nv_bfloat16* out, int N) {
    const int blocks = (N + BLOCK_SIZE - 1) / BLOCK_SIZE;
    swiglu_kernel<<<blocks, BLOCK_SIZE>>>(gate, up, out, N);
}
