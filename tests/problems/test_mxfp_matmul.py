import ml_dtypes
import numpy as np
import pytest

ELEMENTS = {
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
}


@pytest.fixture(scope="module")
def mx(load_reference):
    return load_reference("mxfp-matmul")


def decode(codes, scales, fmt):
    values = codes.numpy().view(ELEMENTS[fmt]).astype(np.float64)
    return values * scales.numpy().view(ml_dtypes.float8_e8m0fnu).astype(np.float64).repeat(32, axis=1)


def operands(inputs):
    return [decode(inputs[f"{name}_codes"], inputs[f"{name}_scales"], inputs["fmt"]) for name in "ab"]


def test_reference_agrees_with_ml_dtypes_and_numpy(mx, draw):
    for case in (case for case in mx.CASES if case.cpu):
        inputs = case.inputs(draw)
        expected = np.einsum("mk,nk->mn", *operands(inputs))

        out = mx.reference(**inputs)["out"]

        np.testing.assert_allclose(out.numpy(), expected, rtol=0, atol=1e-12 * np.abs(expected).max())


def test_one_case_leaves_the_range_of_float16_at_both_ends(mx, draw):
    (case,) = (case for case in mx.CASES if "beyond float16" in case.name)

    a, b = operands(case.inputs(draw))

    assert np.median(np.abs(a)) > 65504
    assert np.median(np.abs(b)) < 2.0**-24


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("a_codes", 0x7F, "finite number"),
        ("b_codes", 0xFF, "finite number"),
        ("a_scales", 86, "between 87 and 167"),
        ("b_scales", 168, "between 87 and 167"),
    ],
)
def test_check_refuses(mx, draw, name, value, message):
    inputs = mx.normal(draw, "e4m3", M=2, N=3, K=32)
    inputs[name][1, 0] = value

    with pytest.raises(ValueError, match=message):
        mx.check(**inputs)
