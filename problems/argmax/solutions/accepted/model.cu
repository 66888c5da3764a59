// Argmax in two stages: the best pair of value and index in each block, and then the best of those.

#include <cuda_runtime.h>
#include <math.h>

constexpr int WARP = 32, THREADS = 256, PER_THREAD = 16, TILE = THREADS * PER_THREAD;

struct Pair {
    float value;
    int index;
};

__device__ Pair better(Pair a, Pair b) {
    return b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a;
}

// Every thread of the block must call this. Only thread 0 gets the winner.
__device__ Pair block_best(Pair best) {
    __shared__ Pair warp_bests[THREADS / WARP];

    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        const float value = __shfl_down_sync(0xffffffff, best.value, distance);
        const int index = __shfl_down_sync(0xffffffff, best.index, distance);
        best = better(best, {value, index});
    }
    if (threadIdx.x % WARP == 0) warp_bests[threadIdx.x / WARP] = best;
    __syncthreads();

    if (threadIdx.x == 0) {
        for (int warp = 1; warp < THREADS / WARP; ++warp) best = better(best, warp_bests[warp]);
    }
    return best;
}

__global__ void block_kernel(const float* input, Pair* winners, int N) {
    Pair best = {-INFINITY, 0};
    for (int step = 0; step < PER_THREAD; ++step) {
        const int index = blockIdx.x * TILE + step * THREADS + threadIdx.x;
        best = better(best, {index < N ? input[index] : -INFINITY, index});
    }

    best = block_best(best);
    if (threadIdx.x == 0) winners[blockIdx.x] = best;
}

__global__ void final_kernel(const Pair* winners, int* result, int blocks) {
    Pair best = {-INFINITY, 0};
    for (int block = threadIdx.x; block < blocks; block += THREADS) best = better(best, winners[block]);

    best = block_best(best);
    if (threadIdx.x == 0) *result = best.index;
}

extern "C" void solve(const float* input, int* result, int N) {
    const int blocks = (N + TILE - 1) / TILE;

    Pair* winners;
    cudaMalloc(&winners, blocks * sizeof(Pair));
    block_kernel<<<blocks, THREADS>>>(input, winners, N);
    final_kernel<<<1, THREADS>>>(winners, result, blocks);
    cudaFree(winners);
}
