"""The problems about the hardware: each reference against numpy."""

import numpy as np
import pytest

ANSWERS = {
    "coalescing": lambda x, scale: {"out": np.einsum("i,ij->ij", scale, x)},
    "bank-conflicts": lambda A: {"out": np.einsum("ij->ji", A)},
    "warp-reduce": lambda x: {"out": np.einsum("ij->i", x)},
    "register-tiling": lambda A, B: {"out": np.einsum("ik,kj->ij", A, B)},
    "tensor-cores": lambda A, B: {"out": np.einsum("ik,kj->ij", A, B)},
    "hopper-matmul": lambda A, B: {"out": np.einsum("ik,jk->ij", A, B)},
    "find-the-race": lambda x: {"variance": x.var(axis=1), "negatives": [np.count_nonzero(x < 0)]},
}


@pytest.mark.parametrize("slug", ANSWERS)
def test_the_reference_agrees_with_numpy(load_reference, draw, slug):
    module = load_reference(slug)

    for case in (case for case in module.CASES if case.cpu):
        inputs = case.inputs(draw)
        expected = ANSWERS[slug](**{name: value.double().numpy() for name, value in inputs.items()})

        for name, output in module.reference(**inputs).items():
            np.testing.assert_allclose(output, expected[name], rtol=1e-10, atol=1e-10)
