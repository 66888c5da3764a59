"""Large matrix products in each precision, whose rate is the flat part of a roofline."""

from functools import partial

import torch

from grader.devices.protocol import Action
from grader.results import Precision

SIZE = 4096
FLOPS = 2 * SIZE**3

_DTYPES = {
    "float64": torch.float64,
    "float32": torch.float32,
    "tf32": torch.float32,
    "float16": torch.float16,
}


def large_product(precision: Precision) -> Action:
    """Both operands run along the summed axis, which suits the tensor cores best."""
    matrix = torch.randn(SIZE, SIZE, device="cuda")
    if precision == "float8":
        codes, one = matrix.to(torch.float8_e4m3fn), torch.ones((), device="cuda")
        return partial(torch._scaled_mm, codes, codes.T, one, one, out_dtype=torch.bfloat16)

    matrix = matrix.to(_DTYPES[precision])
    return partial(torch.mm, matrix, matrix.T)
