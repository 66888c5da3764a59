// Attention as three kernels, which hand the M x N score matrix on through device memory.

#include <cuda_runtime.h>
#include <math.h>

constexpr int TILE = 16;
constexpr int WARP_SIZE = 32;
constexpr int MAX_KEYS = 512;

// The spare element in each row spreads a column of a tile over the banks of shared memory.
using Tile = float[TILE][TILE + 1];

// Each thread loads one element. The padding is zero, so it adds nothing to a dot product.
__device__ void load_tile(Tile& tile, const float* matrix, int top, int left, int rows, int columns) {
    const int row = top + threadIdx.y;
    const int column = left + threadIdx.x;
    tile[threadIdx.y][threadIdx.x] = row < rows && column < columns ? matrix[row * columns + column] : 0.0f;
}

// Each thread stores one element of its block's tile.
__device__ void store_tile(float* matrix, float value, int rows, int columns) {
    const int row = blockIdx.y * TILE + threadIdx.y;
    const int column = blockIdx.x * TILE + threadIdx.x;
    if (row < rows && column < columns) {
        matrix[row * columns + column] = value;
    }
}

__global__ void scores_kernel(
    const float* Q, const float* K, float* scores, int M, int N, int D, float scale
) {
    __shared__ Tile queries, keys;

    float score = 0.0f;
    for (int start = 0; start < D; start += TILE) {
        load_tile(queries, Q, blockIdx.y * TILE, start, M, D);
        load_tile(keys, K, blockIdx.x * TILE, start, N, D);
        __syncthreads();

        // Both tiles are read along their rows, which is what transposes K.
        for (int feature = 0; feature < TILE; ++feature) {
            score += queries[threadIdx.y][feature] * keys[threadIdx.x][feature];
        }
        __syncthreads();
    }
    store_tile(scores, score * scale, M, N);
}

__global__ void softmax_kernel(float* scores, int N) {
    // One warp holds a whole row in registers, so the row is read once and written once.
    float* row = scores + blockIdx.x * N;
    float held[MAX_KEYS / WARP_SIZE];

    float peak = -INFINITY;
    for (int i = 0; i < MAX_KEYS / WARP_SIZE; ++i) {
        const int key = i * WARP_SIZE + threadIdx.x;
        held[i] = key < N ? row[key] : -INFINITY;
        peak = fmaxf(peak, held[i]);
    }
    for (int partner = 1; partner < WARP_SIZE; partner *= 2) {
        peak = fmaxf(peak, __shfl_xor_sync(0xffffffff, peak, partner));
    }

    float sum = 0.0f;
    for (float& score : held) {
        score = expf(score - peak);
        sum += score;
    }
    for (int partner = 1; partner < WARP_SIZE; partner *= 2) {
        sum += __shfl_xor_sync(0xffffffff, sum, partner);
    }

    for (int i = 0; i < MAX_KEYS / WARP_SIZE; ++i) {
        const int key = i * WARP_SIZE + threadIdx.x;
        if (key < N) {
            row[key] = held[i] / sum;
        }
    }
}

__global__ void output_kernel(const float* weights, const float* V, float* out, int M, int N, int D) {
    __shared__ Tile shares, values;

    float mean = 0.0f;
    for (int start = 0; start < N; start += TILE) {
        load_tile(shares, weights, blockIdx.y * TILE, start, M, N);
        load_tile(values, V, start, blockIdx.x * TILE, N, D);
        __syncthreads();

        for (int key = 0; key < TILE; ++key) {
            mean += shares[threadIdx.y][key] * values[key][threadIdx.x];
        }
        __syncthreads();
    }
    store_tile(out, mean, M, D);
}

static dim3 tiles_of(int rows, int columns) {
    return dim3((columns + TILE - 1) / TILE, (rows + TILE - 1) / TILE);
}

extern "C" void solve(const float* Q, const float* K, const float* V, float* out, int M, int D, int N) {
    float* scores;
    cudaMalloc(&scores, sizeof(float) * M * N);

    // Launches on one stream run in order, so each stage sees all that the one before it wrote.
    const dim3 threads(TILE, TILE);
    scores_kernel<<<tiles_of(M, N), threads>>>(Q, K, scores, M, N, D, 1.0f / sqrtf(D));
    softmax_kernel<<<M, WARP_SIZE>>>(scores, N);
    output_kernel<<<tiles_of(M, D), threads>>>(scores, V, out, M, N, D);

    cudaFree(scores);
}
