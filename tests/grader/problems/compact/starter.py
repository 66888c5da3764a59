def solve(x, out, count):
    pass
