from grader.authoring import Case, Work

VIEWS = {
    "transposed": lambda draw: draw.normal(7, 5).T,
    "sliced": lambda draw: draw.normal(6, 20)[1:, 3:17:2],
    "broadcast": lambda draw: draw.normal(7).expand(5, 7),
    "offset": lambda draw: draw.normal(36)[1:].view(5, 7),
}


def reference(x):
    return {"out": -x}


def work(x):
    return Work(flops=0, bytes_read=x.nbytes, bytes_written=x.nbytes)


def view(draw, kind):
    return {"x": VIEWS[kind](draw)}


CASES = [Case(kind, view, kind=kind) for kind in VIEWS]
BENCHMARK = Case("sliced", view, kind="sliced")
VALUE_KINDS = {}
