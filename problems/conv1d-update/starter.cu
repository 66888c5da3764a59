#include <cuda_bf16.h>
#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;
constexpr int MAX_HISTORY = 4;

template <typename T>
__global__ void update_kernel(
    const T* x, const T* weight, const T* bias, const int* load_idx, const int* store_idx, bool silu,
    T* state, T* out, int C, int W, int R
) {
    // For one channel of row blockIdx.y:
    // 1. Load the two slot indices, the history and x.
    // 2. Sum the taps in float32, apply the activation and store the output.
    // 3. Store the new history.
}

// dtype says what the void pointers hold: 0 for float32 and 1 for bfloat16.
extern "C" void solve(
    const void* x, const void* weight, const void* bias, const int* load_idx, const int* store_idx, bool silu,
    void* state, void* out, int B, int C, int W, int S, int R, int dtype
) {
    const dim3 grid((C + BLOCK_SIZE - 1) / BLOCK_SIZE, B);
    const auto launch = [&]<typename T>(T* typed_out) {
        update_kernel<<<grid, BLOCK_SIZE>>>(
            (const T*)x, (const T*)weight, (const T*)bias, load_idx, store_idx, silu, (T*)state, typed_out, C,
            W, R
        );
    };

    if (dtype == 0) {
        launch((float*)out);
    } else {
        launch((__nv_bfloat16*)out);
    }
}
