"""Causal attention for the leaderboard.

The tensor cores wait while a program works on its scores, so every other instruction in the loop counts. The
copy engine fetches the tiles, only the diagonal is masked, and the scale goes into a multiply-add.
"""

import math

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

LN_2 = tl.constexpr(math.log(2))


@triton.jit(do_not_specialize=["H", "L", "group"])
def attention_kernel(
    q_tiles,
    k_tiles,
    v_tiles,
    out_tiles,
    lse_ptr,
    H,
    L,
    group,
    scale,
    D: tl.constexpr,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
):
    # Programs start in the order of their numbers. The last queries have the most keys, so they go first.
    batch, head = tl.program_id(0) // H, tl.program_id(0) % H
    first = (tl.num_programs(1) - 1 - tl.program_id(1)) * BLOCK_M
    kv_head = head // group

    # A descriptor reads zeros past the end of an axis, and drops what is stored there.
    rows = first + tl.arange(0, BLOCK_M)
    q = q_tiles.load([batch, head, first, 0]).reshape(BLOCK_M, D)

    maximum = tl.full((BLOCK_M,), -float("inf"), dtype=tl.float32)
    total = tl.zeros((BLOCK_M,), dtype=tl.float32)
    weighted = tl.zeros((BLOCK_M, D), dtype=tl.float32)

    for start in range(0, first + BLOCK_M, BLOCK_N):
        k = k_tiles.load([batch, kv_head, start, 0]).reshape(BLOCK_N, D)
        scores = tl.dot(q, k.T)

        # A branch, and not a second loop, so that the diagonal's tiles are fetched ahead like the others.
        if start >= first:
            visible = tl.arange(0, BLOCK_N)[None, :] <= (rows - start)[:, None]
            scores = tl.where(visible, scores, -float("inf"))

        # The scale is positive, so it can wait until after the maximum.
        new_maximum = tl.maximum(maximum, tl.max(scores, axis=1) * scale)
        correction = tl.exp2(maximum - new_maximum)
        weights = tl.exp2(scores * scale - new_maximum[:, None])
        total = total * correction + tl.sum(weights, axis=1)
        maximum = new_maximum

        v = v_tiles.load([batch, kv_head, start, 0]).reshape(BLOCK_N, D)
        weighted = tl.dot(weights.to(tl.bfloat16), v, weighted * correction[:, None])

    out = (weighted * (1 / total)[:, None]).to(tl.bfloat16)
    out_tiles.store([batch, head, first, 0], out.reshape(1, 1, BLOCK_M, D))
    tl.store(lse_ptr + tl.program_id(0) * L + rows, (maximum + tl.log2(total)) * LN_2, mask=rows < L)


def shape_tiles(arguments):
    for name, block in (("q", "BLOCK_M"), ("k", "BLOCK_N"), ("v", "BLOCK_N"), ("out", "BLOCK_M")):
        arguments[f"{name}_tiles"].block_shape = [1, 1, arguments[block], arguments["D"]]


def configuration(block_m, block_n, **options):
    return triton.Config({"BLOCK_M": block_m, "BLOCK_N": block_n}, pre_hook=shape_tiles, **options)


# The first fills a multiprocessor of an H100. Of the others two fit, and one of them can use the tensor cores
# while the other takes exponentials.
CONFIGURATIONS = [
    configuration(128, 128, num_warps=8, num_stages=3),
    configuration(128, 64, num_warps=4, num_stages=2),
    configuration(64, 64, num_warps=4, num_stages=3),
]
tuned_kernel = triton.autotune(CONFIGURATIONS, key=["L", "D"])(attention_kernel)


def solve(q, k, v, out, lse):
    B, H, L, D = q.shape
    tiles = [TensorDescriptor.from_tensor(tensor, [1, 1, 64, D]) for tensor in (q, k, v, out)]

    # With log2(e) in the scale, the softmax can use exp2, which is one instruction.
    arguments = (*tiles, lse, H, L, H // k.shape[1], math.log2(math.e) / math.sqrt(D), D)

    def grid(blocks):
        return B * H, triton.cdiv(L, blocks["BLOCK_M"])

    room = torch.cuda.get_device_properties(q.device).shared_memory_per_block_optin
    if L >= 2048 and room >= 227 * 1024:
        tuned_kernel[grid](*arguments)
    else:
        attention_kernel[grid](*arguments, BLOCK_M=64, BLOCK_N=64, num_stages=2)
