#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <mma.h>

using namespace nvcuda;

// Four warps, two by two, make 64 x 64 results. Each has 2 x 2 fragments of 16 x 16.
constexpr int FRAGMENT = 16, EACH = 2, TILE = 64, DEPTH = 32, THREADS = 128;

// Rows are 16 bytes longer than their data, so that the eight rows of one load lie in different banks.
constexpr int A_PITCH = DEPTH + 8, B_PITCH = TILE + 8, OUT_PITCH = TILE + 8;

__global__ void matmul(const __half* A, const __half* B, __half* out, int M, int N, int K) {
    __shared__ alignas(32) __half a_tile[TILE][A_PITCH];
    __shared__ alignas(32) __half b_tile[DEPTH][B_PITCH];
    __shared__ alignas(32) float out_tile[TILE][OUT_PITCH];

    const int top = blockIdx.y * TILE, left = blockIdx.x * TILE, warp = threadIdx.x / 32;
    const int warp_top = warp / 2 * EACH * FRAGMENT, warp_left = warp % 2 * EACH * FRAGMENT;
    const __half zero = __float2half(0.0f);

    wmma::fragment<wmma::accumulator, FRAGMENT, FRAGMENT, FRAGMENT, float> sums[EACH][EACH];
    for (int i = 0; i < EACH; ++i) {
        for (int j = 0; j < EACH; ++j) wmma::fill_fragment(sums[i][j], 0.0f);
    }

    for (int start = 0; start < K; start += DEPTH) {
        // A fragment has no mask, so the edges are filled with zeros here.
        for (int at = threadIdx.x; at < TILE * DEPTH; at += THREADS) {
            const int row = top + at / DEPTH, a_k = start + at % DEPTH;
            const int b_k = start + at / TILE, column = left + at % TILE;
            a_tile[at / DEPTH][at % DEPTH] = row < M && a_k < K ? A[row * K + a_k] : zero;
            b_tile[at / TILE][at % TILE] = b_k < K && column < N ? B[b_k * N + column] : zero;
        }
        __syncthreads();

        for (int k = 0; k < DEPTH; k += FRAGMENT) {
            wmma::fragment<wmma::matrix_a, FRAGMENT, FRAGMENT, FRAGMENT, __half, wmma::row_major> a[EACH];
            wmma::fragment<wmma::matrix_b, FRAGMENT, FRAGMENT, FRAGMENT, __half, wmma::row_major> b[EACH];
            for (int i = 0; i < EACH; ++i) {
                wmma::load_matrix_sync(a[i], &a_tile[warp_top + i * FRAGMENT][k], A_PITCH);
                wmma::load_matrix_sync(b[i], &b_tile[k][warp_left + i * FRAGMENT], B_PITCH);
            }
            for (int i = 0; i < EACH; ++i) {
                for (int j = 0; j < EACH; ++j) wmma::mma_sync(sums[i][j], a[i], b[j], sums[i][j]);
            }
        }
        __syncthreads();
    }

    // Which lane holds which sum is not specified, so they leave through shared memory.
    for (int i = 0; i < EACH; ++i) {
        for (int j = 0; j < EACH; ++j) {
            float* corner = &out_tile[warp_top + i * FRAGMENT][warp_left + j * FRAGMENT];
            wmma::store_matrix_sync(corner, sums[i][j], OUT_PITCH, wmma::mem_row_major);
        }
    }
    __syncthreads();

    for (int at = threadIdx.x; at < TILE * TILE; at += THREADS) {
        const int row = top + at / TILE, column = left + at % TILE;
        if (row < M && column < N) out[row * N + column] = __float2half(out_tile[at / TILE][at % TILE]);
    }
}

extern "C" void solve(const __half* A, const __half* B, __half* out, int M, int N, int K) {
    const dim3 blocks((N + TILE - 1) / TILE, (M + TILE - 1) / TILE);
    matmul<<<blocks, THREADS>>>(A, B, out, M, N, K);
}
