#include <cuda_bf16.h>
#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;

__global__ void swiglu_kernel(const __nv_bfloat16* gate, const __nv_bfloat16* up, __nv_bfloat16* out, int N) {
    // 1. Compute this thread's index, and check that it is below N.
    // 2. Load that element of gate and of up, and convert them to float.
    // 3. Store the SiLU of gate times up, as bfloat16.
}

// gate, up and out each hold N bfloat16 values in device memory.
extern "C" void solve(const __nv_bfloat16* gate, const __nv_bfloat16* up, __nv_bfloat16* out, int N) {
    const int blocks = (N + BLOCK_SIZE - 1) / BLOCK_SIZE;
    swiglu_kernel<<<blocks, BLOCK_SIZE>>>(gate, up, out, N);
}
