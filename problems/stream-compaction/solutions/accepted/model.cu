// Stream compaction. Lanes rank by ballot, warps reserve within the block, and blocks in the output.

#include <cuda_runtime.h>

constexpr int WARP = 32, THREADS = 256, PER_THREAD = 8, TILE = THREADS * PER_THREAD;
constexpr unsigned ALL = 0xffffffff;

__global__ void compact_kernel(const float* x, float* out, int* count, int N) {
    __shared__ int block_count, block_start;
    if (threadIdx.x == 0) block_count = 0;
    __syncthreads();

    const int lane = threadIdx.x % WARP;
    const unsigned lanes_below = (1u << lane) - 1;

    float values[PER_THREAD];
    int ranks[PER_THREAD], warp_count = 0;
    for (int step = 0; step < PER_THREAD; ++step) {
        const int index = blockIdx.x * TILE + step * THREADS + threadIdx.x;
        values[step] = index < N ? x[index] : 0.0f;

        const unsigned keepers = __ballot_sync(ALL, values[step] > 0.0f);
        ranks[step] = warp_count + __popc(keepers & lanes_below);
        warp_count += __popc(keepers);
    }

    // An atomic returns what the counter was before, so the slots from there on are the caller's.
    int warp_start = 0;
    if (lane == 0) warp_start = atomicAdd(&block_count, warp_count);
    warp_start = __shfl_sync(ALL, warp_start, 0);
    __syncthreads();

    if (threadIdx.x == 0) block_start = atomicAdd(count, block_count);
    __syncthreads();  // All may now read block_start.

    for (int step = 0; step < PER_THREAD; ++step) {
        if (values[step] > 0.0f) out[block_start + warp_start + ranks[step]] = values[step];
    }
}

extern "C" void solve(const float* x, float* out, int* count, int N) {
    cudaMemset(count, 0, sizeof(int));
    compact_kernel<<<(N + TILE - 1) / TILE, THREADS>>>(x, out, count, N);
}
