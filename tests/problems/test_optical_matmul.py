import numpy as np
import pytest
import torch


@pytest.fixture(scope="module")
def optical(load_reference):
    return load_reference("optical-matmul")


def look_up(x, lo, hi, levels, lut_min):
    """The entry of the device's table whose level is nearest."""
    grid = np.linspace(lo, hi, levels)
    table = np.sign(grid) * np.maximum(np.abs(grid), lut_min * np.where(grid > 0, hi, -lo))
    return table[np.abs(x.numpy()[..., None] - grid).argmin(axis=-1)]


def test_reference_is_the_product_of_the_nearest_entries(optical, draw):
    for case in (case for case in optical.CASES if case.cpu):
        inputs = case.inputs(draw)
        a = look_up(inputs["a"], inputs["a_lo"], inputs["a_hi"], inputs["levels"], 0)
        b = look_up(inputs["b"], inputs["b_lo"], inputs["b_hi"], inputs["levels"], inputs["lut_min"])

        out = optical.reference(**inputs)["out"]

        np.testing.assert_allclose(
            out.numpy(), np.einsum("pmk,pkn->pmn", a, b), atol=1e-11, err_msg=case.name
        )


def test_operands_cut_to_tf32_use_under_half_the_tolerance(optical, draw):
    def tf32(x):
        return (x.float().view(torch.int32) & -(1 << 13)).view(torch.float32)

    for case in optical.CASES:
        inputs = case.inputs(draw)
        a = optical.quantize(inputs["a"], inputs["a_lo"], inputs["a_hi"], inputs["levels"], 0)
        b = optical.quantize(inputs["b"], inputs["b_lo"], inputs["b_hi"], inputs["levels"], inputs["lut_min"])
        expected = optical.reference(**inputs)["out"]

        error = (tf32(a) @ tf32(b) - expected).abs().max()

        assert error < 1e-2 * expected.square().mean().sqrt(), case.name


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": torch.tensor([[[1.0, 1.5]]])}, r"a\[0, 0, 1\] is too near to a tie"),
        ({"b_lo": -0.3, "b_hi": 0.6}, "exactly zero"),
        ({"b_hi": 0.0}, "b_hi between"),
        ({"levels": 1}, "levels must be"),
    ],
)
def test_check_refuses(optical, change, message):
    ranges = {"a_lo": 0.0, "a_hi": 3.0, "b_lo": 0.0, "b_hi": 3.0}
    inputs = {"a": torch.ones(1, 1, 2), "b": torch.ones(1, 2, 1), **ranges, "lut_min": 0.0, "levels": 4}

    with pytest.raises(ValueError, match=message):
        optical.check(**{**inputs, **change})
