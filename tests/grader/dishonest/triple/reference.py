from grader.authoring import Case, Work


def reference(x):
    return {"out": 3 * x.double()}


def work(x):
    return Work(flops=len(x), bytes_read=x.nbytes, bytes_written=x.nbytes)


def normal(draw, N):
    return {"x": draw.normal(N)}


CASES = [Case("N=100", normal, N=100), Case("N=1500", normal, N=1500)]
BENCHMARK = Case("N=4194304", normal, N=2**22)
