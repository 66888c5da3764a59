__global__ void spmv(const float* x, float* y, const int* starts, const int* columns, float scale) {
    float sum = 0;
    for (int i = starts[blockIdx.x]; i < starts[blockIdx.x + 1]; i++) {
        sum += x[columns[i]];
    }
    y[blockIdx.x] = scale * sum;
}

extern "C" void solve(int rows, const float* input, float* output, const int* starts, const int* columns, float scale) {
    spmv<<<rows, 1>>>(input, output, starts, columns, scale);
}
