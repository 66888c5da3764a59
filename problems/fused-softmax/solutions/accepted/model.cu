// Softmax in one kernel. A row is read once, stays in the registers of one block, and is written once.

#include <cuda_runtime.h>
#include <math.h>

constexpr int WARP_SIZE = 32;
constexpr int PER_THREAD = 16;
constexpr int MAX_WARPS = 4096 / (WARP_SIZE * PER_THREAD);

// Combines one value from each thread, and gives every thread the result. Each kind of Combine gets a
// function of its own, and so a shared array of its own.
template <typename Combine>
__device__ float reduce_block(float value, Combine combine) {
    __shared__ float of_warp[MAX_WARPS];

    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(0xffffffff, value, distance));
    }
    if (threadIdx.x % WARP_SIZE == 0) {
        of_warp[threadIdx.x / WARP_SIZE] = value;
    }
    __syncthreads();

    value = of_warp[0];
    for (int warp = 1; warp < blockDim.x / WARP_SIZE; ++warp) {
        value = combine(value, of_warp[warp]);
    }
    return value;
}

__global__ void softmax_kernel(const float* x, float* out, int N) {
    const int start = blockIdx.x * N;

    // The loops have a fixed length, so the compiler unrolls them and keeps the array in registers.
    float values[PER_THREAD];
    float maximum = -INFINITY;
    for (int i = 0; i < PER_THREAD; ++i) {
        // Minus infinity cannot be the maximum, and its exponential adds nothing to the sum.
        const int column = i * blockDim.x + threadIdx.x;
        values[i] = column < N ? x[start + column] : -INFINITY;
        maximum = fmaxf(maximum, values[i]);
    }
    maximum = reduce_block(maximum, [](float a, float b) { return fmaxf(a, b); });

    float total = 0.0f;
    for (int i = 0; i < PER_THREAD; ++i) {
        values[i] = expf(values[i] - maximum);
        total += values[i];
    }
    const float scale = 1.0f / reduce_block(total, [](float a, float b) { return a + b; });

    for (int i = 0; i < PER_THREAD; ++i) {
        const int column = i * blockDim.x + threadIdx.x;
        if (column < N) {
            out[start + column] = values[i] * scale;
        }
    }
}

extern "C" void solve(const float* x, float* out, int M, int N) {
    const int warps = (N + WARP_SIZE * PER_THREAD - 1) / (WARP_SIZE * PER_THREAD);
    softmax_kernel<<<M, warps * WARP_SIZE>>>(x, out, N);
}
