from grader.authoring import Case, Work


def reference(x, wanted, k):
    return {"flags": (wanted & (x > 0))[:k], "total": x.double().sum(), "largest": x.amax(0, keepdim=True)}


def check(x, wanted, k):
    if not k <= len(x) <= 128:
        raise ValueError("k must be at most N, and N at most 128.")


def work(x, wanted, k):
    return Work(flops=0, bytes_read=x.nbytes, bytes_written=k)


def normal(draw, N, k):
    return {"x": draw.normal(N), "wanted": draw.uniform(N) < 0.7, "k": k}


CASES = [Case("N=100", normal, N=100, k=70)]
BENCHMARK = Case("N=128", normal, N=128, k=128)
