// Completes the learner's own names and, after `tl.`, Triton's. Python's built-ins would only be noise here.

import { autocompletion, localCompletionSource } from "../vendor/codemirror.js";

const TRITON_NAMES = `
  abs advance arange argmax argmin associative_scan atomic_add atomic_cas atomic_max atomic_min bfloat16
  broadcast_to cast cdiv ceil clamp constexpr cos cumprod cumsum debug_barrier device_assert device_print div_rn
  dot erf exp exp2 expand_dims flip float16 float32 float64 floor fma full gather histogram int1 int8 int16 int32
  int64 interleave join load log log2 make_block_ptr max max_contiguous maximum min minimum multiple_of
  num_programs permute program_id range reduce reshape rsqrt sigmoid sin sort split sqrt static_assert
  static_print static_range store sum trans uint8 uint16 uint32 uint64 where zeros zeros_like
`;

const tritonOptions = TRITON_NAMES.match(/\w+/g).map((label) => ({ label }));

function tritonCompletionSource(context) {
  const typed = context.matchBefore(/\btl\.\w*/);
  return typed && { from: typed.from + "tl.".length, options: tritonOptions, validFor: /^\w*$/ };
}

export const completion = autocompletion({
  override: [localCompletionSource, tritonCompletionSource],
  icons: false,
  maxRenderedOptions: 8,
});
