def solve(x, row, N, mode, table, evens):
    pass
