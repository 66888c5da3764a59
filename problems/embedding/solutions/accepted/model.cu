// An embedding lookup. Each block copies one token's row.

#include <cuda_runtime.h>

#include <cstdint>

constexpr int BLOCK_SIZE = 256;

__global__ void embedding_kernel(const float* table, const int* ids, float* out, int D) {
    // A table can hold more than 2^31 elements, so the id is widened before it is multiplied.
    const int token = blockIdx.x;
    const int64_t row = ids[token];

    // The rows come in any order, but in each step neighbouring threads copy neighbouring features.
    for (int feature = threadIdx.x; feature < D; feature += BLOCK_SIZE) {
        out[token * D + feature] = table[row * D + feature];
    }
}

extern "C" void solve(const float* table, const int* ids, float* out, int V, int D, int T) {
    embedding_kernel<<<T, BLOCK_SIZE>>>(table, ids, out, D);
}
