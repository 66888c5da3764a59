"""One decode step of multi-head latent attention, over a paged FP8 cache."""

import math
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work

LATENT, ROPE, PAGE = 512, 64, 64
FP8, FP8_MAX = torch.float8_e4m3fn, 448


def reference(
    q_c: Tensor,
    q_r: Tensor,
    q_scale: Tensor,
    kv_c: Tensor,
    kv_r: Tensor,
    kv_scale: Tensor,
    page_table: Tensor,
    seq_lens: Tensor,
    sm_scale: float,
) -> Inputs:
    queries = torch.cat([q_c.double(), q_r.double()], dim=2) * q_scale.double()[:, None, None]
    out = queries.new_zeros(q_c.shape)

    for row, length in enumerate(seq_lens.tolist()):
        pages = page_table[row, : math.ceil(length / kv_c.shape[1])]
        latents, rope, scales = (gather(cache, pages)[:length].double() for cache in (kv_c, kv_r, kv_scale))
        keys = torch.cat([latents, rope], dim=1) * scales[:, None]
        out[row] = (sm_scale * queries[row] @ keys.T).softmax(dim=1) @ keys[:, : kv_c.shape[2]]
    return {"out": out}


def baseline(
    q_c: Tensor,
    q_r: Tensor,
    q_scale: Tensor,
    kv_c: Tensor,
    kv_r: Tensor,
    kv_scale: Tensor,
    page_table: Tensor,
    seq_lens: Tensor,
    sm_scale: float,
    out: Tensor,
) -> None:
    # Every sequence is padded to the width of the table.
    pages = page_table.clamp(min=0)
    latents, rope, scales = (gather(cache, pages).float().nan_to_num_() for cache in (kv_c, kv_r, kv_scale))
    padding = (torch.arange(scales.shape[1], device=out.device) >= seq_lens[:, None])[:, None]

    scores = torch.baddbmm(q_r.float() @ rope.mT, q_c.float(), latents.mT)
    scores *= (sm_scale * q_scale[:, None] * scales)[:, None]
    weights = scores.masked_fill_(padding, -math.inf).softmax(dim=2).masked_fill_(padding, 0)
    out.copy_(weights.mul_(scales[:, None]) @ latents)


def gather(cache: Tensor, pages: Tensor) -> Tensor:
    """The rows of `pages`, end to end. They are moved as bytes, because few operators take FP8."""
    return cache.view(torch.uint8)[pages].view(cache.dtype).flatten(pages.dim() - 1, pages.dim())


def work(
    q_c: Tensor,
    q_r: Tensor,
    q_scale: Tensor,
    kv_c: Tensor,
    kv_r: Tensor,
    kv_scale: Tensor,
    page_table: Tensor,
    seq_lens: Tensor,
    sm_scale: float,
) -> Work:
    # No two sequences of the benchmark share a page.
    tokens = int(seq_lens.sum())
    (_, H, C), R = q_c.shape, q_r.shape[2]
    return Work(
        flops=2 * tokens * H * (2 * C + R),
        bytes_read=tokens * (C + 2 * R + 4) + q_c.nbytes + q_r.nbytes + q_scale.nbytes + seq_lens.nbytes,
        bytes_written=2 * q_c.numel(),
    )


def check(
    q_c: Tensor,
    q_r: Tensor,
    q_scale: Tensor,
    kv_c: Tensor,
    kv_r: Tensor,
    kv_scale: Tensor,
    page_table: Tensor,
    seq_lens: Tensor,
    sm_scale: float,
) -> None:
    (B, H, C), (page_count, P, R) = q_c.shape, kv_r.shape
    if (C, R, P) not in ((LATENT, ROPE, PAGE), (32, 16, 2)):
        raise ValueError(
            f"C, R and P must be 512, 64 and 64, or 32, 16 and 2, but they are {C}, {R} and {P}."
        )
    if not (1 <= B <= 64 and 1 <= H <= 128):
        raise ValueError("B must be between 1 and 64, and H between 1 and 128.")
    if not all(tensor.float().isfinite().all() for tensor in (q_c, q_r, q_scale)):
        raise ValueError("q_c, q_r and q_scale must be finite.")
    if sm_scale <= 0 or (q_scale <= 0).any() or (kv_scale <= 0).any():
        raise ValueError("sm_scale, q_scale and kv_scale must be positive.")

    longest = min(8192, page_table.shape[1] * P)
    for row, length in enumerate(seq_lens.tolist()):
        if not 0 <= length <= longest:
            raise ValueError(f"seq_lens[{row}] must be between 0 and {longest}, but it is {length}.")

        pages = page_table[row, : math.ceil(length / P)]
        if ((pages < 0) | (pages >= page_count)).any():
            raise ValueError(f"The pages of sequence {row} must be between 0 and {page_count - 1}.")
        if not all(
            gather(cache, pages)[:length].float().isfinite().all() for cache in (kv_c, kv_r, kv_scale)
        ):
            raise ValueError(f"The tokens of sequence {row} must be finite.")


def batch(draw: Draw, H: int, lengths: Sequence[int], shared: int = 0, large_scores: bool = False) -> Inputs:
    """Sequences of `lengths`, in a random order. All have their first `shared` pages in common."""
    lengths = draw.layout.sample(lengths, len(lengths))
    table, filled = allocate(draw, lengths, shared)

    queries = draw.normal(len(lengths), H, LATENT)
    q_scale = scale_of(queries.flatten(1), large_scores)
    q_r = draw.normal(len(lengths), H, ROPE)

    # A deviation of NaN spreads to all three parts of an unused row.
    unused = torch.arange(PAGE, device=draw.device) >= torch.tensor(filled, device=draw.device)[:, None]
    deviations = draw.uniform(*unused.shape, 1, low=0.5, high=2).masked_fill_(unused[..., None], math.nan)
    latents = draw.normal(*unused.shape, LATENT).mul_(deviations)
    kv_scale = scale_of(latents, large_scores).masked_fill_(unused, math.nan)
    kv_r = draw.normal(*unused.shape, ROPE).mul_(deviations)

    if large_scores:
        # This adds 48 * 64 / 24 to each score. With scales that are powers of two, no rounding disturbs it.
        q_r[..., 0] = 48
        kv_r[..., 0] = 64

    return {
        "q_c": (queries / q_scale[:, None, None]).to(FP8),
        "q_r": (q_r / q_scale[:, None, None]).bfloat16(),
        "q_scale": q_scale,
        "kv_c": latents.div_(kv_scale[..., None]).to(FP8),
        "kv_r": kv_r.div_(kv_scale[..., None]).bfloat16(),
        "kv_scale": kv_scale,
        "page_table": torch.tensor(table, dtype=torch.int32, device=draw.device),
        "seq_lens": torch.tensor(lengths, dtype=torch.int32, device=draw.device),
        "sm_scale": (LATENT + ROPE) ** -0.5,
    }


def allocate(draw: Draw, lengths: list[int], shared: int) -> tuple[list[list[int]], list[int]]:
    """The page table, and the number of used rows in each page. One page is left unused."""
    counts = [math.ceil(length / PAGE) for length in lengths]
    total = shared + sum(max(count - shared, 0) for count in counts) + 1
    free = draw.layout.sample(range(total), total)
    prefix = [free.pop() for _ in range(shared)]

    table, filled = [], [0] * total
    for length, count in zip(lengths, counts, strict=True):
        pages = prefix[:count] + [free.pop() for _ in range(count - shared)]
        table.append(pages + [-1] * (max(counts) - count))
        for page in pages[:-1]:
            filled[page] = PAGE
        if pages:
            filled[pages[-1]] = max(filled[pages[-1]], length - PAGE * (count - 1))
    return table, filled


def scale_of(values: Tensor, power_of_two: bool) -> Tensor:
    scale = torch.linalg.vector_norm(values, math.inf, dim=-1) / FP8_MAX
    return scale / torch.frexp(scale).mantissa if power_of_two else scale


def spread(count: int, shortest: int, longest: int) -> list[int]:
    return [shortest + (longest - shortest) * place // (count - 1) for place in range(count)]


CASES = [
    Case("H=67, lengths 2 and 70", batch, H=67, lengths=[2, 70]),
    Case("H=2, lengths 5, 33 and 97, large scores", batch, H=2, lengths=[5, 33, 97], large_scores=True),
    Case("H=19, lengths 40, 100 and 130, shared pages", batch, H=19, lengths=[40, 100, 130], shared=2),
    # Far enough past 4096 for the tokens beyond it to move the result by more than the tolerance.
    Case("H=4, lengths 0, 1, 63, 64, 65 and 5121", batch, H=4, lengths=[0, 1, 63, 64, 65, 5121]),
    Case("H=1, length 8192", batch, H=1, lengths=[8192], cpu=False),
    Case("H=128, lengths 0 to 4097", batch, H=128, lengths=[0, 1, 63, 64, 65, 1024, 1025, 4097], cpu=False),
    Case(
        "H=40, 33 lengths to 3000, shared pages",
        batch,
        H=40,
        lengths=spread(33, 0, 3000),
        shared=9,
        cpu=False,
    ),
]
BENCHMARK = Case("B=64, H=128, lengths 1024 to 8192", batch, H=128, lengths=spread(64, 1024, 8192))
VALUE_KINDS = {"large scores": partial(batch, large_scores=True)}
