def solve(x, y, rows, out):
    pass
