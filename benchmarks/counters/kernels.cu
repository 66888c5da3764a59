// Kernels whose accesses are known. As a program, this launches those that a file lists: see patterns.py.
#include <mma.h>

#include <fstream>
#include <map>
#include <string>

// For each lane an offset in bytes, or -1 if it takes no part. As a parameter it costs no load from memory.
struct Lanes {
    int offsets[32];
};

#define KERNEL(name) extern "C" __global__ void name(char* memory, const __grid_constant__ Lanes lanes)

// No value is ever this. The compiler cannot know, and so keeps the loads.
constexpr unsigned kNever = 0x1234567;

extern __shared__ __align__(128) char tile[];

__device__ void keep(char* memory, unsigned value) {
    if (value == kNever) *memory = 1;
}

template <class T>
__device__ void load(char* memory, const char* from, const Lanes& lanes) {
    int offset = lanes.offsets[threadIdx.x];
    if (offset < 0) return;

    T value = *reinterpret_cast<const T*>(from + offset);
    unsigned words[4] = {};
    memcpy(words, &value, sizeof value);
    keep(memory, words[0] + words[1] + words[2] + words[3] + lanes.offsets[0]);
}

template <class T>
__device__ void store(char* to, const Lanes& lanes) {
    int offset = lanes.offsets[threadIdx.x];
    if (offset >= 0) *reinterpret_cast<T*>(to + offset) = T{};
}

#define OF_WIDTH(bytes, T)                                          \
    KERNEL(global_load_##bytes) { load<T>(memory, memory, lanes); } \
    KERNEL(global_store_##bytes) { store<T>(memory, lanes); }       \
    KERNEL(shared_load_##bytes) { load<T>(memory, tile, lanes); }   \
    KERNEL(shared_store_##bytes) { store<T>(tile, lanes); }

OF_WIDTH(1, unsigned char)
OF_WIDTH(2, unsigned short)
OF_WIDTH(4, unsigned)
OF_WIDTH(8, uint2)
OF_WIDTH(16, uint4)

KERNEL(global_atomic_4) {
    int offset = lanes.offsets[threadIdx.x];
    if (offset >= 0) atomicAdd(reinterpret_cast<float*>(memory + offset), 0.0f);
}

__device__ unsigned row_of(const Lanes& lanes) {
    return __cvta_generic_to_shared(tile + lanes.offsets[threadIdx.x]);
}

KERNEL(ldmatrix_x1) {
    unsigned a;
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(a) : "r"(row_of(lanes)));
    keep(memory, a);
}

KERNEL(ldmatrix_x4) {
    unsigned a, b, c, d;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(row_of(lanes)));
    keep(memory, a + b + c + d);
}

KERNEL(stmatrix_x4) {
    asm volatile(
        "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %1, %1, %1};" ::"r"(row_of(lanes)), "r"(0)
    );
}

template <int kBytes>
__device__ void copy_async(const char* memory, int to, int from) {
    unsigned target = __cvta_generic_to_shared(tile + to);
    if (kBytes == 16) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target), "l"(memory + from));
    } else {
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(target), "l"(memory + from));
    }
    asm volatile("cp.async.wait_all;");
}

// One side of the copy has the lanes' offsets, and the other is in order.
KERNEL(cp_async_from_4) { copy_async<4>(memory, 4 * threadIdx.x, lanes.offsets[threadIdx.x]); }
KERNEL(cp_async_from_16) { copy_async<16>(memory, 16 * threadIdx.x, lanes.offsets[threadIdx.x]); }
KERNEL(cp_async_to_4) { copy_async<4>(memory, lanes.offsets[threadIdx.x], 4 * threadIdx.x); }
KERNEL(cp_async_to_16) { copy_async<16>(memory, lanes.offsets[threadIdx.x], 16 * threadIdx.x); }

// In the kernels from here on, lane 1's offset is the distance between the rows of a matrix.

using namespace nvcuda;

template <class Use, class Layout>
__device__ void load_fragment(char* memory, const char* from, const Lanes& lanes) {
    wmma::fragment<Use, 16, 16, 16, half, Layout> fragment;
    wmma::load_matrix_sync(fragment, reinterpret_cast<const half*>(from), lanes.offsets[1] / 2);

    unsigned sum = 0;
    for (half element : fragment.x) sum += __half_as_ushort(element) * lanes.offsets[1];
    keep(memory, sum);
}

__device__ void store_fragment(char* to, const Lanes& lanes) {
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
    wmma::fill_fragment(sums, 0);
    wmma::store_matrix_sync(reinterpret_cast<float*>(to), sums, lanes.offsets[1] / 4, wmma::mem_row_major);
}

KERNEL(wmma_global_a) { load_fragment<wmma::matrix_a, wmma::row_major>(memory, memory, lanes); }
KERNEL(wmma_global_b) { load_fragment<wmma::matrix_b, wmma::row_major>(memory, memory, lanes); }
KERNEL(wmma_global_sums) { store_fragment(memory, lanes); }
KERNEL(wmma_shared_a) { load_fragment<wmma::matrix_a, wmma::row_major>(memory, tile, lanes); }
KERNEL(wmma_shared_b) { load_fragment<wmma::matrix_b, wmma::row_major>(memory, tile, lanes); }
KERNEL(wmma_shared_sums) { store_fragment(tile, lanes); }

KERNEL(transpose) {
    float *matrix = reinterpret_cast<float*>(memory), *staged = reinterpret_cast<float*>(tile);
    int pitch = lanes.offsets[1] / 4, lane = threadIdx.x;

    for (int row = 0; row < 32; row++) staged[row * pitch + lane] = matrix[row * pitch + lane];
    __syncwarp();
    for (int row = 0; row < 32; row++) matrix[row * pitch + lane] = staged[lane * pitch + row];
}

#define NAMED(name) {#name, name}
#define ALL_OF_WIDTH(bytes)                                                              \
    NAMED(global_load_##bytes), NAMED(global_store_##bytes), NAMED(shared_load_##bytes), \
        NAMED(shared_store_##bytes)

int main(int, char** arguments) {
    const std::map<std::string, void (*)(char*, Lanes)> kernels = {
        ALL_OF_WIDTH(1),       ALL_OF_WIDTH(2),        ALL_OF_WIDTH(4),         ALL_OF_WIDTH(8),
        ALL_OF_WIDTH(16),      NAMED(global_atomic_4), NAMED(ldmatrix_x1),      NAMED(ldmatrix_x4),
        NAMED(stmatrix_x4),    NAMED(cp_async_from_4), NAMED(cp_async_from_16), NAMED(cp_async_to_4),
        NAMED(cp_async_to_16), NAMED(wmma_global_a),   NAMED(wmma_global_b),    NAMED(wmma_global_sums),
        NAMED(wmma_shared_a),  NAMED(wmma_shared_b),   NAMED(wmma_shared_sums), NAMED(transpose),
    };

    constexpr int kBytes = 32 << 10;
    char* memory;
    cudaMalloc(&memory, kBytes);
    cudaMemset(memory, 0, kBytes);

    std::ifstream list(arguments[1]);
    for (std::string name; list >> name;) {
        Lanes lanes;
        for (int& offset : lanes.offsets) list >> offset;
        kernels.at(name)<<<1, 32, kBytes>>>(memory, lanes);
    }
    return cudaDeviceSynchronize();
}
