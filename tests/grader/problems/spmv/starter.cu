extern "C" void solve(int rows, const float* input, float* output, const int* starts, const int* columns, float scale) {}
