"""The torch operators that a problem can allow, by their names in aten.

The replayer runs them on a stranger's arguments, so this is a list of what is known to be safe. Each is
public, checks its arguments, runs on both devices, draws no random number, touches neither files nor the
host, and gives results whose shapes do not depend on the data. Most other functions of torch are made of
these.
"""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


ELEMENTWISE = _names("""
    abs acos acosh add addcdiv addcmul asin asinh atan atan2 atanh bitwise_and bitwise_left_shift bitwise_not
    bitwise_or bitwise_right_shift bitwise_xor ceil celu clamp clamp_max clamp_min copysign cos cosh digamma
    div elu eq erf erfc erfinv exp exp2 expm1 floor floor_divide fmax fmin fmod frac ge gelu gt hardshrink
    hardsigmoid hardswish hardtanh heaviside hypot isinf isnan isneginf isposinf le leaky_relu lerp lgamma log
    log10 log1p log2 log_sigmoid logaddexp logaddexp2 logical_and logical_not logical_or logical_xor logit lt
    masked_fill maximum minimum mish mul nan_to_num ne neg pow prelu reciprocal relu remainder round rsqrt
    rsub selu sgn sigmoid sign signbit silu sin sinc sinh softplus softshrink sqrt sub tan tanh threshold
    trunc where xlogy
""")
REDUCTIONS = _names("""
    all amax amin aminmax any argmax argmin count_nonzero linalg_vector_norm logsumexp max mean min nansum
    norm prod std std_mean sum var var_mean
""")
_SCANS_AND_SORTS = _names("""
    argsort bucketize cummax cummin cumprod cumsum kthvalue logcumsumexp median searchsorted sort topk
""")
_PRODUCTS = _names("""
    addbmm addmm addmv addr baddbmm bilinear bmm dot einsum linear matmul mm mv outer
    scaled_dot_product_attention tensordot
""")
_CONVOLUTIONS_AND_POOLS = _names("""
    adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d adaptive_max_pool1d adaptive_max_pool2d
    adaptive_max_pool3d avg_pool1d avg_pool2d avg_pool3d col2im conv1d conv2d conv3d conv_transpose1d
    conv_transpose2d conv_transpose3d convolution im2col max_pool1d max_pool1d_with_indices max_pool2d
    max_pool2d_with_indices max_pool3d max_pool3d_with_indices upsample_bicubic2d upsample_bilinear2d
    upsample_linear1d upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_trilinear3d
""")
_NORMS_AND_LOSSES = _names("""
    batch_norm binary_cross_entropy binary_cross_entropy_with_logits cosine_similarity cross_entropy_loss glu
    group_norm huber_loss instance_norm kl_div layer_norm log_softmax mse_loss nll_loss_nd rms_norm
    smooth_l1_loss softmax
""")
_REARRANGEMENTS = _names("""
    cat diag diag_embed embedding flip gather index index_add index_copy index_fill index_put index_select pad
    pixel_shuffle pixel_unshuffle repeat roll scatter scatter_add scatter_reduce stack trace tril triu
""")

OPERATORS = frozenset().union(
    ELEMENTWISE,
    REDUCTIONS,
    _SCANS_AND_SORTS,
    _PRODUCTS,
    _CONVOLUTIONS_AND_POOLS,
    _NORMS_AND_LOSSES,
    _REARRANGEMENTS,
)

# On tensors of one element, these are arithmetic on numbers.
ARITHMETIC = ELEMENTWISE | REDUCTIONS


def family_of(name: str) -> str:
    """`add_` works in place, and is allowed with `add`."""
    return name.removesuffix("_")
