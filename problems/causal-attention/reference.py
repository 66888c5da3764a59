"""Causal attention with grouped queries, and the logsumexp of each row."""

import math

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work

CHUNK = 256
aten = torch.ops.aten


def reference(q: Tensor, k: Tensor, v: Tensor) -> Inputs:
    _, H, L, D = q.shape
    q = q.double() / math.sqrt(D)
    k, v = (each.double().repeat_interleave(H // each.shape[1], dim=1) for each in (k, v))
    positions = torch.arange(L, device=q.device)

    outputs, sums = [], []
    for start in range(0, L, CHUNK):
        end = start + CHUNK
        scores = q[:, :, start:end] @ k[:, :, :end].mT
        scores[..., start:].masked_fill_(positions[start:end] > positions[start:end, None], -math.inf)
        sums.append(scores.logsumexp(dim=3))
        outputs.append(scores.softmax(dim=3) @ v[:, :, :end])
    return {"out": torch.cat(outputs, dim=2), "lse": torch.cat(sums, dim=2)}


# scaled_dot_product_attention drops the logsumexp, so the baselines call the operators behind it.
def flash(q: Tensor, k: Tensor, v: Tensor, out: Tensor, lse: Tensor) -> None:
    on_gpu, on_cpu = (
        aten._scaled_dot_product_flash_attention,
        aten._scaled_dot_product_flash_attention_for_cpu,
    )
    results = (on_gpu if q.is_cuda else on_cpu)(q, k, v, is_causal=True)
    out.copy_(results[0])
    lse.copy_(results[1])


def cudnn(q: Tensor, k: Tensor, v: Tensor, out: Tensor, lse: Tensor) -> None:
    if not q.is_cuda:
        flash(q, k, v, out, lse)
        return

    results = aten._scaled_dot_product_cudnn_attention(q, k, v, None, True, is_causal=True)
    out.copy_(results[0])
    lse.copy_(results[1].view_as(lse))


baseline = [flash, cudnn]


def work(q: Tensor, k: Tensor, v: Tensor) -> Work:
    B, H, L, _ = q.shape
    return Work(
        flops=2 * q.numel() * (L + 1),
        bytes_read=q.nbytes + k.nbytes + v.nbytes,
        bytes_written=q.nbytes + 4 * B * H * L,
    )


def check(q: Tensor, k: Tensor, v: Tensor) -> None:
    (B, H, L, D), G = q.shape, k.shape[1]
    if D not in (16, 64, 128):
        raise ValueError(f"D must be 16, 64 or 128, but it is {D}.")
    if not (1 <= B <= 4 and 1 <= H <= 32 and 1 <= L <= 8192):
        raise ValueError("B must be between 1 and 4, H between 1 and 32, and L between 1 and 8192.")
    if G < 1 or H % G:
        raise ValueError(f"G must divide H, but they are {G} and {H}.")
    if not all(tensor.isfinite().all() for tensor in (q, k, v)):
        raise ValueError("q, k and v must be finite.")


def normal(draw: Draw, B: int, H: int, G: int, L: int, D: int, views: bool) -> Inputs:
    if not views:
        return {
            name: draw.normal(B, heads, L, D).bfloat16() for name, heads in (("q", H), ("k", G), ("v", G))
        }

    # A projection, a cache, and the second half of each head of a projection. All have room to spare, so that
    # no stride follows from another, or from the shape.
    return {
        "q": draw.normal(B, L + 1, H + 1, D).bfloat16()[:, :L, :H].transpose(1, 2),
        "k": draw.normal(B, G + 1, L + 3, D + 16).bfloat16()[:, :G, :L, :D],
        "v": draw.normal(B, L + 2, G + 1, 2 * D).bfloat16()[:, :L, 1:, D:].transpose(1, 2),
    }


def extreme_scores(draw: Draw, B: int, H: int, G: int, L: int, D: int, views: bool) -> Inputs:
    """In the odd rows, the first eight keys rise in steps of millions, and the rest lie below them all.

    So one key takes the whole weight of such a row, however its scores are rounded.
    """
    inputs = normal(draw, B, H, G, L, D, views)
    q, k = inputs["q"], inputs["k"]
    q *= 2
    q[:, :, 0::2, 0] = 0
    q[:, :, 1::2, 0] = 8192

    positions = torch.arange(L, device=draw.device)
    k[..., 0] = -2048 * torch.where(positions < 8, 8 - positions, 9)
    return inputs


def case(make, B: int, H: int, G: int, L: int, D: int, views: bool = False, cpu: bool = True) -> Case:
    name = (
        f"B={B}, H={H}, G={G}, L={L}, D={D}" + ", views" * views + ", extreme scores" * (make is not normal)
    )
    return Case(name, make, B=B, H=H, G=G, L=L, D=D, views=views, cpu=cpu)


CASES = [
    case(extreme_scores, B=1, H=1, G=1, L=21, D=16),
    case(normal, B=2, H=2, G=2, L=37, D=16, views=True),
    case(normal, B=1, H=1, G=1, L=601, D=16),
    case(normal, B=2, H=6, G=2, L=131, D=64, views=True),
    case(extreme_scores, B=1, H=2, G=1, L=256, D=128),
    case(extreme_scores, B=3, H=4, G=4, L=1000, D=64, cpu=False),
    case(normal, B=2, H=8, G=2, L=2501, D=128, views=True, cpu=False),
]
BENCHMARK = [case(normal, B=4, H=16, G=4, L=2048, D=128), case(normal, B=1, H=16, G=4, L=8192, D=128)]
VALUE_KINDS = {"extreme scores": extreme_scores}
