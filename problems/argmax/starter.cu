#include <cuda_runtime.h>
#include <math.h>

constexpr int THREADS = 256, TILE = 4096;

struct Pair {
    float value;
    int index;
};

__global__ void block_kernel(const float* input, Pair* winners, int N) {
    // 1. Find the best pair among this block's TILE elements, and store it.
}

__global__ void final_kernel(const Pair* winners, int* result, int blocks) {
    // 2. Pick the best of the blocks' pairs, and store its index.
}

// input and result are what the statement calls x and out.
extern "C" void solve(const float* input, int* result, int N) {
    const int blocks = (N + TILE - 1) / TILE;

    Pair* winners;
    cudaMalloc(&winners, blocks * sizeof(Pair));
    block_kernel<<<blocks, THREADS>>>(input, winners, N);
    final_kernel<<<1, THREADS>>>(winners, result, blocks);
    cudaFree(winners);
}
