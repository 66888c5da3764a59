#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

template <typename T, int D>
__global__ void scan_kernel(const T* q, const T* k, const T* v, const float* lambdas, T* out, int L) {
    // A block has one head, and each thread one column of its state, in float32. At each of the L steps:
    // 1. Load q, k, v and the gate, and clamp the gate. Share q and k with the other threads.
    // 2. Update the state and the normaliser.
    // 3. Store the output.
}

template <typename T>
void launch(
    const void* q, const void* k, const void* v, const float* lambdas, void* out, int heads, int L, int D
) {
    // An array can live in registers only if its length is known at compile time.
    const auto kernel = D == 16 ? scan_kernel<T, 16> : D == 32 ? scan_kernel<T, 32> : scan_kernel<T, 64>;
    kernel<<<heads, D>>>((const T*)q, (const T*)k, (const T*)v, lambdas, (T*)out, L);
}

// dtype says what q, k, v and out hold: 0 for float32, 1 for float16 and 2 for bfloat16.
extern "C" void solve(
    const void* q, const void* k, const void* v, const float* lambdas, void* out, int B, int H, int L, int D,
    int dtype
) {
    const auto typed = dtype == 0 ? launch<float> : dtype == 1 ? launch<__half> : launch<__nv_bfloat16>;
    typed(q, k, v, lambdas, out, B * H, L, D);
}
