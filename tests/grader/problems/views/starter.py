def solve(x, out):
    pass
