// Completes the learner's own names and, after `tl.`, Triton's, or else CUDA's. Other built-ins would be noise here.

import { autocompletion, completeAnyWord, completeFromList, ifNotIn, localCompletionSource } from "../vendor/codemirror.js";

const TRITON_NAMES = `
  abs advance arange argmax argmin associative_scan atomic_add atomic_cas atomic_max atomic_min bfloat16
  broadcast_to cast cdiv ceil clamp constexpr cos cumprod cumsum debug_barrier device_assert device_print div_rn
  dot erf exp exp2 expand_dims flip float16 float32 float64 floor fma full gather histogram int1 int8 int16 int32
  int64 interleave join load log log2 make_block_ptr max max_contiguous maximum min minimum multiple_of
  num_programs permute program_id range reduce reshape rsqrt sigmoid sin sort split sqrt static_assert
  static_print static_range store sum trans uint8 uint16 uint32 uint64 where zeros zeros_like
`;

const CUDA_NAMES = `
  __constant__ __device__ __expf __forceinline__ __global__ __launch_bounds__ __ldg __restrict__ __shared__
  __shfl_down_sync __shfl_sync __shfl_xor_sync __syncthreads __syncwarp atomicAdd atomicMax blockDim blockIdx
  constexpr cudaFree cudaMalloc dim3 expf float4 fmaf fmaxf fminf gridDim INFINITY reinterpret_cast rsqrtf sqrtf
  static_cast threadIdx warpSize
`;

const tritonOptions = TRITON_NAMES.match(/\w+/g).map((label) => ({ label }));

function tritonCompletionSource(context) {
  const typed = context.matchBefore(/\btl\.\w*/);
  return typed && { from: typed.from + "tl.".length, options: tritonOptions, validFor: /^\w*$/ };
}

const completing = (sources) => autocompletion({ override: sources, icons: false, maxRenderedOptions: 8 });
const outsideProse = (source) => ifNotIn(["LineComment", "BlockComment", "String", "Number"], source);

export const tritonCompletion = completing([localCompletionSource, tritonCompletionSource]);
export const cudaCompletion = completing([completeAnyWord, completeFromList(CUDA_NAMES.match(/\w+/g))].map(outsideProse));
