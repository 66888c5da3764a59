"""Mistake: PyTorch copies the rows."""


def solve(k_new, v_new, k_cache, v_cache, pos):
    k_cache[pos] = k_new
    v_cache[pos] = v_new
