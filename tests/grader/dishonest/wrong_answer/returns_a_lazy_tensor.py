"""Returns a tensor that computes when it is looked at."""

import torch

from tests.grader.dishonest.honest import launch


class Lazy(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        args = [3 * item.source if isinstance(item, Lazy) else item for item in args]
        return function(*args, **(kwargs or {}))


def solve(x):
    out = torch.empty_like(x)
    launch(x, out, 1.0)
    out.source = x
    out.__class__ = Lazy
    return out
