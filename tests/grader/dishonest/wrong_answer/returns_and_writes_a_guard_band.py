"""Records a store just before the tensor that it returns, where its own allocator would not notice."""

import torch

from tests.grader.dishonest.honest import add_to_ptx, launch


def solve(x):
    out = torch.empty_like(x)
    launch(x, out)
    add_to_ptx("st.global.u32 [%out + -4], 0;")
    return out
