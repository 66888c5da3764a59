"""One explicit step of the heat equation, with the boundary held fixed."""

from torch import Tensor

from grader.authoring import Case, Draw, Inputs, Work

INSIDE = slice(1, -1)


def neighbours(u: Tensor) -> list[Tensor]:
    """Of the interior cells."""
    return [
        u[tuple(shifted if axis == moved else INSIDE for axis in range(3))]
        for moved in range(3)
        for shifted in (slice(None, -2), slice(2, None))
    ]


def reference(u: Tensor, alpha: float) -> Inputs:
    out = u.double()
    out[INSIDE, INSIDE, INSIDE] += alpha * (sum(neighbours(out)) - 6 * out[INSIDE, INSIDE, INSIDE])
    return {"out": out}


def baseline(u: Tensor, out: Tensor, alpha: float) -> None:
    first, second, *others = neighbours(u)
    total = first + second
    for other in others:
        total += other

    # u + alpha * (total - 6 u) lies 6 alpha of the way from u to the neighbours' mean.
    out.copy_(u)[INSIDE, INSIDE, INSIDE].lerp_(total.div_(6), 6 * alpha)


def work(u: Tensor, alpha: float) -> Work:
    return Work(flops=8 * u[INSIDE, INSIDE, INSIDE].numel(), bytes_read=u.nbytes, bytes_written=u.nbytes)


def check(u: Tensor, alpha: float) -> None:
    if not all(1 <= size <= 512 for size in u.shape):
        raise ValueError("D, H and W must be between 1 and 512.")
    if not 0 < alpha <= 1 / 6:
        raise ValueError(f"alpha must be above 0 and at most 1/6, but it is {alpha}.")
    if not (12 * u).isfinite().all():
        raise ValueError("u and the sums of its cells' neighbours must be finite.")


def normal(draw: Draw, D: int, H: int, W: int) -> Inputs:
    return {"u": draw.normal(D, H, W), "alpha": draw.layout.uniform(0.05, 1 / 6)}


def case(D: int, H: int, W: int) -> Case:
    return Case(f"D={D}, H={H}, W={W}", normal, D=D, H=H, W=W)


CASES = [
    case(D=1, H=1, W=1),
    case(D=5, H=2, W=7),
    case(D=4, H=5, W=6),
    case(D=67, H=11, W=9),
    case(D=7, H=35, W=131),
    case(D=3, H=4, W=512),
    case(D=32, H=16, W=64),
]
BENCHMARK = case(D=256, H=256, W=256)
VALUE_KINDS = {}
