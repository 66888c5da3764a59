// A CSR matrix times a vector. Every thread takes one entry, whatever row it is in.

#include <cuda_runtime.h>

constexpr int WARP = 32, THREADS = 256;

// The last row that starts at or before the entry. It is always among the `span` rows from `row` on.
__device__ int row_of(int entry, const int* row_offsets, int M) {
    int row = 0;
    for (int span = M; span > 1; span -= span / 2) {
        if (row_offsets[row + span / 2] <= entry) row += span / 2;
    }
    return row;
}

__global__ void spmv_kernel(const int* row_offsets, const int* columns, const float* values, const float* x,
                            float* y, int M, int nnz) {
    const int entry = blockIdx.x * THREADS + threadIdx.x, lane = threadIdx.x % WARP;

    // A thread with no entry stays for the shuffles.
    float sum = entry < nnz ? values[entry] * x[columns[entry]] : 0.0f;
    const int row = row_of(entry, row_offsets, M);

    // A scan that does not cross from one row into the next.
    for (int distance = 1; distance < WARP; distance *= 2) {
        const float other_sum = __shfl_up_sync(0xffffffff, sum, distance);
        const int other_row = __shfl_up_sync(0xffffffff, row, distance);
        if (lane >= distance && other_row == row) sum += other_sum;
    }

    // The last lane of each run holds its sum. Another warp may have more of the same row.
    const bool ends_a_run = entry + 1 == row_offsets[row + 1] || lane == WARP - 1;
    if (entry < nnz && ends_a_run) atomicAdd(&y[row], sum);
}

extern "C" void solve(const int* row_offsets, const int* columns, const float* values, const float* x, float* y, int M, int N, int nnz) {
    cudaMemset(y, 0, M * sizeof(float));
    spmv_kernel<<<(nnz + THREADS - 1) / THREADS, THREADS>>>(row_offsets, columns, values, x, y, M, nnz);
}
