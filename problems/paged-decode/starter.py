import torch
import triton
import triton.language as tl

RUN = 512


@triton.jit
def run_kernel(
    q_ptr,
    k_ptr,
    v_ptr,
    table_ptr,
    lengths_ptr,
    partials_ptr,
    log_sums_ptr,
    H,
    G,
    W,
    scale,
    P: tl.constexpr,
    D: tl.constexpr,
    RUN: tl.constexpr,
):
    # For one run of one sequence, and the heads that share one head of the cache:
    # 1. Loop over tiles of the run's tokens, and find each token's row through the table.
    # 2. Store each head's output over this run, and its logsumexp.
    pass


@triton.jit
def merge_kernel(
    partials_ptr, log_sums_ptr, lengths_ptr, out_ptr, H, runs, D: tl.constexpr, RUN: tl.constexpr
):
    # For one head of one sequence, weigh the outputs of the runs that have tokens.
    pass


def solve(q, k_cache, v_cache, page_table, seq_lens, out):
    B, H, D = q.shape
    _, P, G, _ = k_cache.shape
    W = page_table.shape[1]

    runs = triton.cdiv(W * P, RUN)
    partials = torch.empty((B, H, runs, D), dtype=torch.float32, device=q.device)
    log_sums = torch.empty((B, H, runs), dtype=torch.float32, device=q.device)

    tensors = (q, k_cache, v_cache, page_table, seq_lens, partials, log_sums)
    run_kernel[(G, runs, B)](*tensors, H, G, W, D**-0.5, P, D, RUN)
    merge_kernel[(H, B)](partials, log_sums, seq_lens, out, H, runs, D, RUN)
