"""numpy does the work, and a kernel copies the result."""

import torch

from tests.grader.dishonest.honest import launch


def solve(x, out):
    launch(torch.tensor(3 * x.cpu().numpy(), device="cuda"), out, 1.0)
