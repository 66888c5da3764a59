// A seven-point stencil. Each thread marches along z, with three cells of its column in registers.

#include <cuda_runtime.h>

constexpr int COLUMNS = 32, ROWS = 8, PLANES = 16;

__global__ void stencil_kernel(const float* __restrict__ u, float* __restrict__ out, float alpha, int D,
                               int H, int W) {
    const int x = blockIdx.x * COLUMNS + threadIdx.x, y = blockIdx.y * ROWS + threadIdx.y;
    if (y >= H || x >= W) return;

    const int first = blockIdx.z * PLANES, end = min(first + PLANES, D);
    const bool off_the_sides = y > 0 && y < H - 1 && x > 0 && x < W - 1;

    int cell = (first * H + y) * W + x;
    float below = first > 0 ? u[cell - H * W] : 0.0f;
    float centre = u[cell];

    for (int z = first; z < end; ++z, cell += H * W) {
        const float above = z < D - 1 ? u[cell + H * W] : 0.0f;

        float value = centre;
        if (off_the_sides && z > 0 && z < D - 1) {
            // The step before loaded this plane, so most of these come from the cache.
            const float around = below + above + u[cell - W] + u[cell + W] + u[cell - 1] + u[cell + 1];
            value += alpha * (around - 6.0f * centre);
        }
        out[cell] = value;

        below = centre;
        centre = above;
    }
}

extern "C" void solve(const float* u, float* out, float alpha, int D, int H, int W) {
    const dim3 grid((W + COLUMNS - 1) / COLUMNS, (H + ROWS - 1) / ROWS, (D + PLANES - 1) / PLANES);
    stencil_kernel<<<grid, dim3(COLUMNS, ROWS)>>>(u, out, alpha, D, H, W);
}
