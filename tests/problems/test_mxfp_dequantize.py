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
    return load_reference("mxfp-dequantize")


def test_reference_agrees_with_ml_dtypes(mx, draw):
    for case in (case for case in mx.CASES if case.cpu):
        inputs = case.inputs(draw)
        values = inputs["codes"].numpy().view(ELEMENTS[inputs["fmt"]]).astype(np.float64)
        factors = inputs["scales"].numpy().view(ml_dtypes.float8_e8m0fnu).astype(np.float64)

        out = mx.reference(**inputs)["out"]

        np.testing.assert_array_equal(out.numpy(), values * factors.repeat(32, axis=1), err_msg=case.name)


@pytest.mark.parametrize("fmt", ELEMENTS)
def test_the_case_of_every_code_holds_every_finite_code(mx, draw, fmt):
    codes = np.arange(2 ** ml_dtypes.finfo(ELEMENTS[fmt]).bits, dtype=np.uint8)
    finite = codes[np.isfinite(codes.view(ELEMENTS[fmt]).astype(np.float32))]

    assert mx.every_code(draw, fmt)["codes"].unique().tolist() == finite.tolist()


@pytest.mark.parametrize("fmt", ELEMENTS)
def test_what_the_quantiser_makes_is_a_valid_input_and_survives_a_round_trip(mx, load_reference, draw, fmt):
    quantizer = load_reference("mxfp-quantize")
    first = quantizer.reference(**quantizer.zeros(draw, fmt, M=20))

    mx.check(**first, fmt=fmt)
    second = quantizer.reference(mx.reference(**first, fmt=fmt)["out"].float(), fmt)

    torch.testing.assert_close(second, first, atol=0, rtol=0)


@pytest.mark.parametrize(
    ("fmt", "scale", "code", "message"),
    [
        ("e4m3", 127, 0xFF, "finite number"),
        ("e5m2", 127, 0x7C, "finite number"),
        ("e2m1", 127, 0x10, "finite number"),
        ("e2m1", 255, 0, "at most 254"),
        ("e2m1", 0, 7, "only a block of zeros"),
        ("e2m1", 1, 1, "normal float32"),
        ("e2m1", 254, 4, "normal float32"),
    ],
)
def test_check_refuses(mx, fmt, scale, code, message):
    with pytest.raises(ValueError, match=message):
        mx.check(
            torch.full((1, 1), scale, dtype=torch.uint8), torch.full((1, 32), code, dtype=torch.uint8), fmt
        )
