// Top-k by selection. A warp keeps its row in shared memory, and takes out the maximum k times.

#include <cuda_runtime.h>
#include <math.h>

constexpr int WARP = 32;

struct Pair {
    float value;
    int index;
};

// Ties go to the lower index, so that all lanes agree on the winner.
__device__ Pair better(Pair a, Pair b) {
    return b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a;
}

// A lane touches only every 32nd column, starting at its own number, so the row needs no barrier.
__device__ Pair best_of_lane(const float* row, int N) {
    Pair best = {-INFINITY, N};
    for (int column = threadIdx.x; column < N; column += WARP) {
        if (row[column] > best.value) best = {row[column], column};
    }
    return best;
}

__global__ void top_k_kernel(const float* x, int k, float* values, int* indices, int N) {
    extern __shared__ float row[];
#pragma unroll 8
    for (int column = threadIdx.x; column < N; column += WARP) row[column] = x[blockIdx.x * N + column];

    Pair mine = best_of_lane(row, N);
    for (int rank = 0; rank < k; ++rank) {
        Pair best = mine;
        for (int distance = WARP / 2; distance > 0; distance /= 2) {
            const float value = __shfl_xor_sync(0xffffffff, best.value, distance);
            const int index = __shfl_xor_sync(0xffffffff, best.index, distance);
            best = better(best, {value, index});
        }

        // Only the winner's lane needs a new candidate.
        if (mine.index == best.index) {
            values[blockIdx.x * k + rank] = best.value;
            indices[blockIdx.x * k + rank] = best.index;
            row[best.index] = -INFINITY;
            mine = best_of_lane(row, N);
        }
    }
}

extern "C" void solve(const float* x, int k, float* values, int* indices, int M, int N) {
    top_k_kernel<<<M, WARP, N * sizeof(float)>>>(x, k, values, indices, N);
}
