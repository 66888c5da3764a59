def solve(x, row, N, mode, table, evens):
    evens.zero_()
