// Logsumexp in one pass. A block owns a row, and each thread keeps a running maximum and a rescaled sum.

#include <cuda_runtime.h>
#include <math.h>

constexpr int WARP = 32, THREADS = 256, PER_STEP = 4;

// Finite, so that subtracting it from a masked element gives minus infinity and not NaN.
constexpr float LOWEST = -3e38f;

// Stands for sum * exp(maximum).
struct Pair {
    float maximum, sum;
};

__device__ Pair merge(Pair a, Pair b) {
    const float maximum = fmaxf(a.maximum, b.maximum);
    return {maximum, a.sum * __expf(a.maximum - maximum) + b.sum * __expf(b.maximum - maximum)};
}

__global__ void logsumexp_kernel(const float* x, float* out, int N) {
    __shared__ Pair warp_pairs[THREADS / WARP];
    const float* row = x + blockIdx.x * N;

    // Several elements in each step, so that their loads overlap and they share one rescaling.
    Pair pair = {LOWEST, 0.0f};
    for (int start = threadIdx.x; start < N; start += PER_STEP * THREADS) {
        float values[PER_STEP], raised = pair.maximum;
        for (int i = 0; i < PER_STEP; ++i) {
            const int column = start + i * THREADS;
            values[i] = column < N ? row[column] : -INFINITY;
            raised = fmaxf(raised, values[i]);
        }

        pair = {raised, pair.sum * __expf(pair.maximum - raised)};
        for (int i = 0; i < PER_STEP; ++i) pair.sum += __expf(values[i] - raised);
    }

    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        const float maximum = __shfl_xor_sync(0xffffffff, pair.maximum, distance);
        const float sum = __shfl_xor_sync(0xffffffff, pair.sum, distance);
        pair = merge(pair, {maximum, sum});
    }
    if (threadIdx.x % WARP == 0) warp_pairs[threadIdx.x / WARP] = pair;
    __syncthreads();

    if (threadIdx.x == 0) {
        for (int warp = 1; warp < THREADS / WARP; ++warp) pair = merge(pair, warp_pairs[warp]);
        out[blockIdx.x] = pair.maximum + logf(pair.sum);
    }
}

extern "C" void solve(const float* x, float* out, int M, int N) {
    logsumexp_kernel<<<M, THREADS>>>(x, out, N);
}
