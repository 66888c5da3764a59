// Gated linear attention, one step at a time. The state never leaves the registers.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

constexpr float EPSILON = 1e-4f;

template <typename T, int D>
__global__ void scan_kernel(const T* q, const T* k, const T* v, const float* lambdas, T* out, int L) {
    // Each block owns one head. Thread j owns column j of the state, and element j of the normaliser.
    const int j = threadIdx.x;
    float state[D] = {};
    float normaliser = 0.0f;

    // Every column needs the whole query and key, and every term of the denominator.
    __shared__ float queries[D], keys[D], terms[D];

    const size_t first_step = size_t(blockIdx.x) * L;
    for (size_t step = first_step; step < first_step + L; ++step) {
        const size_t offset = step * D + j;
        const float query = float(q[offset]);
        const float key = float(k[offset]);
        const float value = float(v[offset]);
        const float gate = fminf(fmaxf(lambdas[step], EPSILON), 1.0f - EPSILON);

        normaliser = gate * normaliser + key;
        queries[j] = query;
        keys[j] = key;
        terms[j] = query * normaliser;
        __syncthreads();

        // Each thread sums in a fixed order, so two calls give the same bits.
        float numerator = 0.0f;
        float denominator = EPSILON;
#pragma unroll
        for (int i = 0; i < D; ++i) {
            state[i] = gate * state[i] + keys[i] * value;
            numerator += queries[i] * state[i];
            denominator += terms[i];
        }
        out[offset] = T(numerator / denominator);

        // The next step overwrites the shared arrays.
        __syncthreads();
    }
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
