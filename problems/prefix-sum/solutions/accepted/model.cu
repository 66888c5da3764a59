// A prefix sum in two passes: the total of each block, and then each block's scan plus the totals before it.

#include <cuda_runtime.h>

constexpr int WARP = 32, WARPS = 8, THREADS = WARP * WARPS, PER_THREAD = 16, TILE = THREADS * PER_THREAD;
constexpr unsigned ALL = 0xffffffff;

// Each lane gets the sum of its own value and those of the lanes below it.
__device__ float warp_scan(float value) {
    const int lane = threadIdx.x % WARP;
    for (int distance = 1; distance < WARP; distance *= 2) {
        const float below = __shfl_up_sync(ALL, value, distance);
        if (lane >= distance) value += below;
    }
    return value;
}

// Every thread of the block must call this, and every thread gets the total.
__device__ float block_sum(float value) {
    __shared__ float warp_sums[WARPS];

    value = warp_scan(value);
    if (threadIdx.x % WARP == WARP - 1) warp_sums[threadIdx.x / WARP] = value;
    __syncthreads();

    float total = 0.0f;
    for (int warp = 0; warp < WARPS; ++warp) total += warp_sums[warp];
    return total;
}

__global__ void totals_kernel(const float* x, float* totals, int N) {
    float sum = 0.0f;
    for (int step = 0; step < PER_THREAD; ++step) {
        const int index = blockIdx.x * TILE + step * THREADS + threadIdx.x;
        if (index < N) sum += x[index];
    }

    sum = block_sum(sum);
    if (threadIdx.x == 0) totals[blockIdx.x] = sum;
}

__global__ void scan_kernel(const float* x, const float* totals, float* out, int N) {
    __shared__ float warp_totals[WARPS];
    const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;

    // A warp owns a contiguous stretch, and scans it 32 elements at a time.
    const int first = blockIdx.x * TILE + warp * WARP * PER_THREAD + lane;
    float values[PER_THREAD], running = 0.0f;
    for (int step = 0; step < PER_THREAD; ++step) {
        values[step] = first + step * WARP < N ? x[first + step * WARP] : 0.0f;
    }
    for (int step = 0; step < PER_THREAD; ++step) {
        values[step] = running + warp_scan(values[step]);
        running = __shfl_sync(ALL, values[step], WARP - 1);
    }
    if (lane == 0) warp_totals[warp] = running;

    // The carry is the earlier blocks and the earlier warps. block_sum has the barrier for both.
    float carry = 0.0f;
    for (int block = threadIdx.x; block < blockIdx.x; block += THREADS) carry += totals[block];
    carry = block_sum(carry);
    for (int before = 0; before < warp; ++before) carry += warp_totals[before];

    for (int step = 0; step < PER_THREAD; ++step) {
        if (first + step * WARP < N) out[first + step * WARP] = carry + values[step];
    }
}

extern "C" void solve(const float* x, float* out, int N) {
    const int blocks = (N + TILE - 1) / TILE;

    float* totals;
    cudaMalloc(&totals, blocks * sizeof(float));
    totals_kernel<<<blocks, THREADS>>>(x, totals, N);
    scan_kernel<<<blocks, THREADS>>>(x, totals, out, N);
    cudaFree(totals);
}
