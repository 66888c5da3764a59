def solve(x, k, values, indices):
    pass
