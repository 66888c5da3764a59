"""The fused softmax and the online one."""

import pytest
import torch
import triton.language as tl

both_problems = pytest.mark.parametrize("slug", ["fused-softmax", "online-softmax"])


@both_problems
def test_reference_is_torchs_softmax(load_reference, draw, slug):
    module = load_reference(slug)

    for case in (case for case in module.CASES if case.cpu):
        x = case.inputs(draw)["x"]

        torch.testing.assert_close(module.reference(x)["out"], x.double().softmax(dim=1), atol=0, rtol=1e-10)


@both_problems
def test_shifted_rows_leave_float32s_range_both_ways(load_reference, draw, slug):
    exponentials = load_reference(slug).shifted(draw, M=4, N=100)["x"].exp()

    assert exponentials[0::2].isinf().all()
    assert (exponentials[1::2] == 0).all()


@pytest.mark.parametrize("block_size", [128, 1024, 4096])
def test_sloping_rows_move_the_maximum_in_every_block_or_in_none(load_reference, draw, block_size):
    x = load_reference("online-softmax").sloping(draw, M=2, N=8192)["x"]
    steps = x.unflatten(1, (-1, block_size)).amax(dim=2).diff()

    assert (steps[0] > 0).all()
    assert (steps[1] < 0).all()


def test_a_row_graded_without_a_gpu_is_too_long_for_one_block(load_reference, draw):
    cases = [case for case in load_reference("online-softmax").CASES if case.cpu]

    assert max(case.inputs(draw)["x"].shape[1] for case in cases) > tl.TRITON_MAX_TENSOR_NUMEL


@pytest.mark.parametrize(
    ("slug", "x", "message"),
    [
        ("fused-softmax", torch.ones(1, 4097), "N must be between 1 and 4096"),
        ("fused-softmax", torch.full((1, 2), -torch.inf), "finite"),
        ("online-softmax", torch.ones(1025, 1), "M must be between 1 and 1024"),
        ("online-softmax", torch.full((1, 2), torch.nan), "finite"),
    ],
)
def test_check_refuses(load_reference, slug, x, message):
    with pytest.raises(ValueError, match=message):
        load_reference(slug).check(x)
