// One decode step of a causal convolution. Each value is loaded once, for both the sum and the shift.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

constexpr int BLOCK_SIZE = 256;
constexpr int MAX_HISTORY = 4;

template <typename T>
__global__ void update_kernel(
    const T* x, const T* weight, const T* bias, const int* load_idx, const int* store_idx, bool silu,
    T* state, T* out, int C, int W, int R
) {
    // Each thread owns one channel of one row. No other touches its history, so the shift needs no barrier.
    const int row = blockIdx.y;
    const int channel = blockIdx.x * blockDim.x + threadIdx.x;
    if (channel >= C) {
        return;
    }

    // A server's cache can hold more than 2^31 elements, so offsets into it take 64 bits.
    const long long load_slot = load_idx[row];
    const long long store_slot = store_idx[row];
    if (load_slot < 0) {
        out[row * C + channel] = T(0.0f);
        return;
    }

    // A loop of fixed length is unrolled, which keeps the history in registers.
    const int P = W - 1;
    const int first_row = R - P;
    const T newest = x[row * C + channel];
    T history[MAX_HISTORY] = {};
    float total = float(bias[channel]) + float(weight[channel * W + P]) * float(newest);
    for (int tap = 0; tap < MAX_HISTORY; ++tap) {
        if (tap < P) {
            history[tap] = state[(load_slot * R + first_row + tap) * C + channel];
            total += float(weight[channel * W + tap]) * float(history[tap]);
        }
    }
    out[row * C + channel] = T(silu ? total / (1.0f + expf(-total)) : total);

    // Each tap moves up one row, and the new input takes the last.
    if (store_slot >= 0 && P > 0) {
        T* stored = state + (store_slot * R + first_row) * C + channel;
        for (int tap = 1; tap < MAX_HISTORY; ++tap) {
            if (tap < P) {
                stored[(tap - 1) * C] = history[tap];
            }
        }
        stored[(P - 1) * C] = newest;
    }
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
