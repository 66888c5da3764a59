// A thread for each row: the simplest plan, the longest chain of additions, and the worst balance.

#include <cuda_runtime.h>

__global__ void spmv_kernel(const int* row_offsets, const int* columns, const float* values, const float* x,
                            float* y, int M) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= M) return;

    float sum = 0.0f;
    for (int entry = row_offsets[row]; entry < row_offsets[row + 1]; ++entry) {
        sum += values[entry] * x[columns[entry]];
    }
    y[row] = sum;
}

extern "C" void solve(const int* row_offsets, const int* columns, const float* values, const float* x, float* y, int M, int N, int nnz) {
    spmv_kernel<<<(M + 255) / 256, 256>>>(row_offsets, columns, values, x, y, M);
}
