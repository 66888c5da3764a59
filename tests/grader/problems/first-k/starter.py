def solve(x, wanted, k, flags, total, largest):
    pass
