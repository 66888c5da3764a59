#include <cuda_runtime.h>

constexpr int WARP = 32, WARPS = 8;

__global__ void spmv_kernel(const int* row_offsets, const int* columns, const float* values, const float* x,
                            float* y, int M) {
    // 1. Load where this warp's row starts and ends.
    // 2. Loop over its entries, gather their elements of x, and accumulate the products.
    // 3. Add up the lanes, and store the sum.
}

extern "C" void solve(const int* row_offsets, const int* columns, const float* values, const float* x, float* y, int M, int N, int nnz) {
    // A warp for each row is the place to start. Once that passes, divide the entries instead.
    spmv_kernel<<<(M + WARPS - 1) / WARPS, dim3(WARP, WARPS)>>>(row_offsets, columns, values, x, y, M);
}
