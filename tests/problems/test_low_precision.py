"""The products in low precision, and NVFP4: each reference against numpy and ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest
import torch


def as_array(tensor):
    if tensor.dtype == torch.float8_e4m3fn:
        return tensor.view(torch.uint8).numpy().view(ml_dtypes.float8_e4m3fn).astype(np.float64)
    return (tensor.double() if tensor.is_floating_point() else tensor.long()).numpy()


def nibbles(packed):
    return np.dstack([packed % 16, packed // 16]).reshape(len(packed), -1)


def fp8_product(A, a_scales, B, b_scales):
    column_block, block = np.indices(B.shape) // 128
    return (A * a_scales[:, block[0]]) @ (B * b_scales[column_block, block]).T


def int4_product(x, packed, scales, zeros):
    group = np.arange(x.shape[1]) // 128
    return x @ ((nibbles(packed) - zeros[:, group]) * scales[:, group]).T


def grouped_product(x, weights, offsets):
    group = np.repeat(np.arange(len(weights)), np.diff(offsets))
    return np.einsum("ik,ikj->ij", x, weights[group])


PRODUCTS = {
    "matmul-half": lambda A, B: np.einsum("ik,kj->ij", A, B),
    "matmul-batched": lambda A, B: np.einsum("lik,lkj->lij", A, B),
    "matmul-fp8": fp8_product,
    "matmul-int4": int4_product,
    "grouped-matmul": grouped_product,
}


@pytest.mark.parametrize("slug", PRODUCTS)
def test_the_product_agrees_with_numpy(load_reference, draw, slug):
    module = load_reference(slug)

    for case in (case for case in module.CASES if case.cpu):
        inputs = case.inputs(draw)
        expected = PRODUCTS[slug](**{name: as_array(value) for name, value in inputs.items()})

        np.testing.assert_allclose(module.reference(**inputs)["out"], expected, rtol=1e-10, atol=1e-9)


def test_nvfp4_rounds_as_ml_dtypes_does(load_reference, draw):
    module = load_reference("nvfp4-quantize")

    for case in module.CASES:
        x = case.inputs(draw)["x"]
        blocks = x.float().numpy().reshape(len(x), -1, 16)
        tensor_scale = np.abs(blocks).max() / np.float32(2688)
        wanted = np.abs(blocks).max(axis=2) / np.float32(6) / tensor_scale
        scales = wanted.clip(2**-6, 448).astype(ml_dtypes.float8_e4m3fn).astype(np.float32)
        elements = (blocks / (scales * tensor_scale)[..., None]).clip(-6, 6).astype(ml_dtypes.float4_e2m1fn)

        got = module.reference(x)

        assert got["tensor_scale"].item() == tensor_scale
        np.testing.assert_array_equal(as_array(got["scales"]), scales)
        np.testing.assert_array_equal(
            nibbles(got["packed"].numpy()), elements.view(np.uint8).reshape(x.shape)
        )


@pytest.mark.parametrize("K", [8, 264, 4096])
def test_sums_that_cancel_leave_float16s_range_only_on_the_way(load_reference, draw, K):
    inputs = load_reference("matmul-half").cancelling(draw, M=16, N=16, K=K)
    A, B = inputs["A"].float(), inputs["B"].float()

    assert (A[:, : K // 2] @ B[: K // 2]).half().isinf().all()
    assert (A @ B).abs().max() < 65504 / 4
