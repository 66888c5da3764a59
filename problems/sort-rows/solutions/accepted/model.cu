// A bitonic sort. A block keeps its row in shared memory, and each thread orders one pair in each step.

#include <cuda_runtime.h>
#include <math.h>

__global__ void sort_kernel(const float* x, float* out, int N, int length) {
    extern __shared__ float row[];

    // The padding sorts to the end, which is not stored.
    for (int place = threadIdx.x; place < length; place += blockDim.x) {
        row[place] = place < N ? x[blockIdx.x * N + place] : INFINITY;
    }
    __syncthreads();

    for (int size = 2; size <= length; size *= 2) {
        for (int distance = size / 2; distance > 0; distance /= 2) {
            // The thread's number, with a zero inserted at the bit of the distance.
            const int lower = 2 * threadIdx.x - (threadIdx.x & (distance - 1)), upper = lower + distance;

            // Runs of this size ascend and descend in turn, so that each two make a bitonic one.
            const bool ascending = (lower & size) == 0;
            const float a = row[lower], b = row[upper];
            if ((a > b) == ascending) {
                row[lower] = b;
                row[upper] = a;
            }
            __syncthreads();  // The next step pairs them differently.
        }
    }

    for (int place = threadIdx.x; place < N; place += blockDim.x) out[blockIdx.x * N + place] = row[place];
}

extern "C" void solve(const float* x, float* out, int M, int N) {
    int length = 2;
    while (length < N) length *= 2;

    sort_kernel<<<M, length / 2, length * sizeof(float)>>>(x, out, N, length);
}
