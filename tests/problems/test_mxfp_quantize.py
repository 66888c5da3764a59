import math

import ml_dtypes
import numpy as np
import pytest
import torch

ELEMENTS = {
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
}


@pytest.fixture(scope="module")
def mx(load_reference):
    return load_reference("mxfp-quantize")


def with_ml_dtypes(x, fmt):
    """Takes the format's limits and its rounding from ml_dtypes."""
    largest = float(ml_dtypes.finfo(ELEMENTS[fmt]).max)
    blocks = x.numpy().reshape(len(x), -1, 32)
    peaks = np.abs(blocks).max(axis=2).astype(np.float64)

    # Unlike float32, float64 tells the logarithm of a power of two from that of the float32 below it.
    with np.errstate(divide="ignore"):
        shared = np.clip(np.floor(np.log2(peaks)) - math.floor(math.log2(largest)), -127, 127).astype(int)
    scaled = np.ldexp(blocks, -shared[..., None]).clip(-largest, largest)
    return shared + 127, scaled.astype(ELEMENTS[fmt]).view(np.uint8).reshape(x.shape)


@pytest.mark.parametrize("fmt", ELEMENTS)
def test_reference_agrees_with_ml_dtypes(mx, draw, fmt):
    for case in (case for case in mx.CASES if case.cpu):
        x = case.inputs(draw)["x"]
        scales, codes = with_ml_dtypes(x, fmt)

        result = mx.reference(x, fmt)

        np.testing.assert_array_equal(result["scales"].numpy(), scales, err_msg=case.name)
        np.testing.assert_array_equal(result["codes"].numpy(), codes, err_msg=case.name)


@pytest.mark.parametrize(
    ("fmt", "block", "scale", "codes"),
    [
        ("e2m1", [7, 2.5, 1.9, 0.75, 0.5], 127, [0x7, 0x4, 0x4, 0x2, 0x1]),
        ("e4m3", [500, 17, 31.5], 127, [0x7E, 0x58, 0x60]),
        ("e5m2", [1, 0.3], 112, [0x78, 0x71]),
        ("e2m3", [1, 0.49], 125, [0x18, 0x10]),
        ("e3m2", [100, -0.3], 129, [0x1E, 0x21]),
        ("e2m1", [0.0, -0.0], 0, [0x0, 0x8]),
    ],
)
def test_worked_blocks(mx, fmt, block, scale, codes):
    padding = [0] * (32 - len(block))

    result = mx.reference(torch.tensor([block + padding], dtype=torch.float32), fmt)

    assert result["scales"].tolist() == [[scale]]
    assert result["codes"].tolist() == [codes + padding]


@pytest.mark.parametrize("fmt", ELEMENTS)
def test_the_case_of_every_code_yields_every_finite_code(mx, draw, fmt):
    codes = np.arange(2 ** ml_dtypes.finfo(ELEMENTS[fmt]).bits, dtype=np.uint8)
    finite = codes[np.isfinite(codes.view(ELEMENTS[fmt]).astype(np.float32))]

    result = mx.reference(**mx.every_code(draw, fmt))

    assert result["codes"].unique().tolist() == finite.tolist()


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (torch.ones(1, 48), "multiple of 32"),
        (torch.ones(1, 8224), "K between 32 and 8192"),
        (torch.full((1, 32), 2.0**-101), "magnitude"),
        (torch.full((1, 32), -(2.0**101)), "magnitude"),
        (torch.full((1, 32), torch.nan), "magnitude"),
    ],
)
def test_check_refuses(mx, x, message):
    with pytest.raises(ValueError, match=message):
        mx.check(x, "e4m3")
