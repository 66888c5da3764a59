#include <cuda_runtime.h>
#include <math.h>

constexpr int WARP_SIZE = 32;
constexpr int PER_THREAD = 16;

__global__ void softmax_kernel(const float* x, float* out, int N) {
    // A block has one row, and each thread up to PER_THREAD of its values, blockDim.x apart.
    // 1. Load them, and find the maximum of the whole block.
    // 2. Exponentiate them, and find the sum of the whole block.
    // 3. Divide and store.
}

extern "C" void solve(const float* x, float* out, int M, int N) {
    const int warps = (N + WARP_SIZE * PER_THREAD - 1) / (WARP_SIZE * PER_THREAD);
    softmax_kernel<<<M, warps * WARP_SIZE>>>(x, out, N);
}
