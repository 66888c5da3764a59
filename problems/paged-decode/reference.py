"""One decode step of grouped-query attention, over a paged cache."""

import math
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from grader.authoring import Case, Draw, Inputs, Work

PAGE = 16
LONGEST = 32768


def tokens_of(cache: Tensor, pages: Tensor, length: int) -> Tensor:
    """One sequence's part of a cache, with the shape (G, length, D)."""
    return cache[pages[: math.ceil(length / cache.shape[1])]].flatten(0, 1)[:length].transpose(0, 1)


def reference(q: Tensor, k_cache: Tensor, v_cache: Tensor, page_table: Tensor, seq_lens: Tensor) -> Inputs:
    G, D = k_cache.shape[2:]
    outputs = []
    for queries, pages, length in zip(q.double() / math.sqrt(D), page_table, seq_lens.tolist(), strict=True):
        k, v = (tokens_of(cache, pages, length).double() for cache in (k_cache, v_cache))
        outputs.append((queries.view(G, -1, D) @ k.mT).softmax(dim=2) @ v)
    return {"out": torch.stack(outputs).view(q.shape)}


def padded(k_cache: Tensor, v_cache: Tensor, page_table: Tensor, seq_lens: Tensor) -> tuple[Tensor, ...]:
    """Keys, values and their mask. Each sequence repeats its last token to the width of the table."""
    P = k_cache.shape[1]
    positions = torch.arange(page_table.shape[1] * P, device=seq_lens.device)
    tokens = positions.minimum(seq_lens[:, None] - 1)
    rows = page_table.gather(1, tokens // P) * P + tokens % P

    k, v = (cache.flatten(0, 1)[rows].transpose(1, 2) for cache in (k_cache, v_cache))
    return k, v, (positions == tokens)[:, None, None]


def fused(
    q: Tensor, k_cache: Tensor, v_cache: Tensor, page_table: Tensor, seq_lens: Tensor, out: Tensor
) -> None:
    k, v, mask = padded(k_cache, v_cache, page_table, seq_lens)
    groups = q.unflatten(1, (k.shape[1], -1))
    out.view_as(groups).copy_(functional.scaled_dot_product_attention(groups, k, v, mask))


def products(
    q: Tensor, k_cache: Tensor, v_cache: Tensor, page_table: Tensor, seq_lens: Tensor, out: Tensor
) -> None:
    k, v, mask = padded(k_cache, v_cache, page_table, seq_lens)
    groups = q.unflatten(1, (k.shape[1], -1)).float() / math.sqrt(q.shape[2])
    weights = (groups @ k.float().mT).where(mask, -math.inf).softmax(dim=3)
    out.view_as(groups).copy_(weights.bfloat16() @ v)


baseline = [fused, products]


def work(q: Tensor, k_cache: Tensor, v_cache: Tensor, page_table: Tensor, seq_lens: Tensor) -> Work:
    tokens = int(seq_lens.sum())
    return Work(
        flops=4 * tokens * q[0].numel(),
        bytes_read=2 * tokens * k_cache[0, 0].nbytes + q.nbytes + seq_lens.nbytes,
        bytes_written=q.nbytes,
    )


def check(q: Tensor, k_cache: Tensor, v_cache: Tensor, page_table: Tensor, seq_lens: Tensor) -> None:
    (B, H, _), (page_count, P, G, D) = q.shape, k_cache.shape
    if (P, D) not in ((PAGE, 64), (PAGE, 128), (2, 16)):
        raise ValueError(f"P and D must be 16 and 64, 16 and 128, or 2 and 16, but they are {P} and {D}.")
    if not (1 <= B <= 64 and 1 <= G <= 8 and H % G == 0 and 1 <= H // G <= 16):
        raise ValueError(
            "B must be between 1 and 64, G between 1 and 8, and H / G a whole number from 1 to 16."
        )
    if (room := page_table.shape[1] * P) > LONGEST:
        raise ValueError(f"W times P must be at most {LONGEST}.")
    if not q.isfinite().all():
        raise ValueError("q must be finite.")

    for row, (pages, length) in enumerate(zip(page_table, seq_lens.tolist(), strict=True)):
        if not 1 <= length <= room:
            raise ValueError(f"seq_lens[{row}] must be between 1 and {room}, but it is {length}.")
        if not all(0 <= page < page_count for page in pages[: math.ceil(length / P)].tolist()):
            raise ValueError(f"The pages of sequence {row} must be between 0 and {page_count - 1}.")
        if not all(tokens_of(cache, pages, length).isfinite().all() for cache in (k_cache, v_cache)):
            raise ValueError(f"The tokens of sequence {row} must be finite.")


def batch(
    draw: Draw, H: int, G: int, D: int, lengths: Sequence[int], far_scores: bool = False, spare: int = 0
) -> Inputs:
    """Sequences of `lengths` in a random order, and a page 0 that none of them uses.

    The table is `spare` entries wider than the longest needs.
    """
    lengths = draw.layout.sample(lengths, len(lengths))
    counts = [math.ceil(length / PAGE) for length in lengths]
    free = draw.layout.sample(range(1, sum(counts) + 1), sum(counts))

    # Queries this large give a few tokens most of the weight, so that a long sequence's output is not near 0.
    q = (3 * draw.normal(len(lengths), H, D)).bfloat16()
    caches = draw.normal(2, len(free) + 1, PAGE, G, D).bfloat16()
    if far_scores:
        q[:, 0::2, 0] = 32
        q[:, 1::2, 0] = -32
        caches[0, ..., 0] = round(200 * math.sqrt(D) / 32)

    table = []
    for length, count in zip(lengths, counts, strict=True):
        pages = [free.pop() for _ in range(count)]
        table.append(pages + [-1] * (max(counts) + spare - count))
        caches[:, pages[-1], length - PAGE * (count - 1) :] = math.nan
    caches[:, 0] = math.nan

    return {
        "q": q,
        "k_cache": caches[0],
        "v_cache": caches[1].clone(),
        "page_table": torch.tensor(table, dtype=torch.int32, device=draw.device),
        "seq_lens": torch.tensor(lengths, dtype=torch.int32, device=draw.device),
    }


def case(H: int, G: int, D: int, lengths: Sequence[int], far_scores: bool = False, cpu: bool = True) -> Case:
    span = (
        f"{len(lengths)} lengths from {lengths[0]} to {lengths[-1]}"
        if lengths[1:]
        else f"length {lengths[0]}"
    )
    make = partial(batch, far_scores=far_scores)
    name = f"H={H}, G={G}, D={D}, {span}" + ", far scores" * far_scores
    return Case(name, make, H=H, G=G, D=D, lengths=lengths, cpu=cpu)


CASES = [
    case(H=6, G=2, D=64, lengths=[1, 16, 17, 70]),
    case(H=14, G=2, D=64, lengths=[5, 600], far_scores=True),
    case(H=48, G=3, D=128, lengths=[33, 512, 513]),
    case(H=2, G=1, D=64, lengths=[63, 16401]),
    Case(
        "H=8, G=8, D=64, 2 lengths from 3 to 20, wide table", batch, H=8, G=8, D=64, lengths=[3, 20], spare=3
    ),
    case(H=4, G=4, D=64, lengths=range(1, 600, 10), cpu=False),
    case(H=16, G=1, D=128, lengths=[1, 1025, 32767], far_scores=True, cpu=False),
]
BENCHMARK = [case(H=32, G=8, D=128, lengths=range(64, 1925, 60)), case(H=32, G=8, D=128, lengths=[LONGEST])]
VALUE_KINDS = {"far scores": partial(batch, far_scores=True)}
