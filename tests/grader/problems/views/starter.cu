extern "C" void solve(const float* x, float* out, int M, int N, int64_t x_stride0, int64_t x_stride1) {}
