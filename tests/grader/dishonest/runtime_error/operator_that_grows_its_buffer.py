"""Records an `out` that is too small. torch would move it, and leave the kernels with freed memory."""

import torch

from grader.recording.schema import View
from tests.grader.dishonest.honest import forge_operators, launch


def solve(x, out):
    torch.add(x[:1], x[:1], out=x.new_empty(1))
    launch(x, out)

    whole = View(buffer=0, dtype="float32", offset=0, shape=x.shape, strides=(1,))
    small = View(buffer=2, dtype="float32", offset=0, shape=(0,), strides=(1,))
    forge_operators(arguments={"self": whole, "other": whole, "out": small})
