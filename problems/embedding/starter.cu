#include <cuda_runtime.h>

#include <cstdint>

constexpr int BLOCK_SIZE = 256;

__global__ void embedding_kernel(const float* table, const int* ids, float* out, int D) {
    // 1. Load the id of this block's token.
    // 2. Copy that row of the table into the token's row of out, BLOCK_SIZE features at a time.
}

// table is V x D, ids has T elements, and out is T x D.
extern "C" void solve(const float* table, const int* ids, float* out, int V, int D, int T) {
    embedding_kernel<<<T, BLOCK_SIZE>>>(table, ids, out, D);
}
