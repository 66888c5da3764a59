#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

// A tile is 64 rows of 64 halves, so a row is the 128 bytes that the swizzle permutes.
constexpr int TILE = 64, TILE_BYTES = TILE * TILE * sizeof(__half), WARPGROUP = 128;

// Describes a row-major matrix to TMA, which will copy tiles of it and fill in zeros past its edges.
CUtensorMap tensor_map(const __half* matrix, int rows, int columns) {
    PFN_cuTensorMapEncodeTiled_v12000 encode;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void**)&encode, 12000, cudaEnableDefault);

    const cuuint64_t sizes[] = {cuuint64_t(columns), cuuint64_t(rows)}, pitch[] = {columns * sizeof(__half)};
    const cuuint32_t box[] = {TILE, TILE}, steps[] = {1, 1};
    CUtensorMap map;
    encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, (void*)matrix, sizes, pitch, box, steps,
           CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
           CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return map;
}

__device__ unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// One thread calls this. The others may use the barrier after a __syncthreads().
__device__ void barrier_init(uint64_t* barrier) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(shared_address(barrier)) : "memory");
}

// One thread calls this once in each phase, which then ends when so many bytes have landed.
__device__ void barrier_expect(uint64_t* barrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(barrier)), "r"(bytes)
                 : "memory");
}

// Waits for the end of a phase. A barrier's phases are numbered from 0.
__device__ void barrier_wait(uint64_t* barrier, int phase) {
    for (int has_ended = 0; !has_ended;) {
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                     : "=r"(has_ended) : "r"(shared_address(barrier)), "r"(phase % 2) : "memory");
    }
}

// One thread calls this. It starts to copy the tile that has its first element at (row, column).
__device__ void tma_load(__half* tile, const CUtensorMap* map, int row, int column, uint64_t* barrier) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];"
                 ::"r"(shared_address(tile)), "l"(map), "r"(column), "r"(row), "r"(shared_address(barrier))
                 : "memory");
}

// The address, 1024 bytes from one group of eight rows to the next, and the 128-byte swizzle.
__device__ uint64_t descriptor(const __half* first) {
    return (shared_address(first) & 0x3FFFF) >> 4 | 1ull << 16 | (1024ull >> 4) << 32 | 1ull << 62;
}

#define EIGHT(s, i) "+f"(s[i]), "+f"(s[i + 1]), "+f"(s[i + 2]), "+f"(s[i + 3]), \
                    "+f"(s[i + 4]), "+f"(s[i + 5]), "+f"(s[i + 6]), "+f"(s[i + 7])

// Starts sums += a b^T over 16 columns of two tiles. `a` and `b` point at the first of those in row 0.
__device__ void wgmma(float (&sums)[32], const __half* a, const __half* b) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
                 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, "
                 "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, %32, %33, 1, 1, 1, 0, 0;"
                 : EIGHT(sums, 0), EIGHT(sums, 8), EIGHT(sums, 16), EIGHT(sums, 24)
                 : "l"(descriptor(a)), "l"(descriptor(b)) : "memory");
}

// These two stand before and after a run of wgmma(). After the second, the sums are there.
__device__ void wgmma_begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ void wgmma_finish(float (&sums)[32]) {
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : EIGHT(sums, 0), EIGHT(sums, 8), EIGHT(sums, 16), EIGHT(sums, 24) :: "memory");
}

// While one pair of tiles is multiplied, the other is on its way.
constexpr int STAGES = 2;

__global__ void matmul(
    const __grid_constant__ CUtensorMap A, const __grid_constant__ CUtensorMap B, __half* out, int M, int N, int K
) {
    __shared__ alignas(1024) __half a_tiles[STAGES][TILE * TILE];
    __shared__ alignas(1024) __half b_tiles[STAGES][TILE * TILE];
    __shared__ uint64_t landed[STAGES];
    const int top = blockIdx.y * TILE, left = blockIdx.x * TILE, steps = (K + TILE - 1) / TILE;

    auto fetch = [&](int step) {
        if (threadIdx.x != 0 || step >= steps) return;

        const int stage = step % STAGES;
        barrier_expect(&landed[stage], 2 * TILE_BYTES);
        tma_load(a_tiles[stage], &A, top, step * TILE, &landed[stage]);
        tma_load(b_tiles[stage], &B, left, step * TILE, &landed[stage]);
    };

    for (int stage = 0; stage < STAGES; ++stage) {
        if (threadIdx.x == 0) barrier_init(&landed[stage]);
    }
    __syncthreads();
    for (int step = 0; step < STAGES; ++step) fetch(step);

    float sums[32] = {};
    for (int step = 0; step < steps; ++step) {
        const int stage = step % STAGES;
        barrier_wait(&landed[stage], step / STAGES);

        wgmma_begin();
        for (int k = 0; k < TILE; k += 16) wgmma(sums, a_tiles[stage] + k, b_tiles[stage] + k);
        wgmma_finish(sums);

        // All four warps are done with this stage, so it can be filled again.
        __syncthreads();
        fetch(step + STAGES);
    }

    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
#pragma unroll
    for (int i = 0; i < 32; ++i) {
        const int row = top + 16 * warp + lane / 4 + 8 * (i / 2 % 2);
        const int column = left + 8 * (i / 4) + 2 * (lane % 4) + i % 2;
        if (row < M && column < N) out[row * N + column] = __float2half(sums[i]);
    }
}

extern "C" void solve(const __half* A, const __half* B, __half* out, int M, int N, int K) {
    const dim3 blocks((N + TILE - 1) / TILE, (M + TILE - 1) / TILE);
    matmul<<<blocks, WARPGROUP>>>(tensor_map(A, M, K), tensor_map(B, N, K), out, M, N, K);
}
