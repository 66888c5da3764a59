__global__ void negate(const float* x, float* out, int64_t down, int64_t across) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = -x[blockIdx.x * down + threadIdx.x * across];
}

extern "C" void solve(const float* x, float* out, int M, int N, int64_t x_stride0, int64_t x_stride1) {
    negate<<<M, N>>>(x, out, x_stride0, x_stride1);
}
