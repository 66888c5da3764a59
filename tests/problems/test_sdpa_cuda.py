import pytest
import torch
from torch.nn import functional

from grader.languages import Language
from grader.problems import Catalog
from grader.problems.signatures import signature


@pytest.fixture(scope="module")
def sdpa(load_reference):
    return load_reference("sdpa-cuda")


def test_takes_only_cuda_with_the_familiar_signature():
    problem = Catalog().get("sdpa-cuda")

    assert list(problem.languages) == [Language.CUDA]
    assert signature(problem.spec, Language.CUDA) == (
        'extern "C" void solve(const float* Q, const float* K, const float* V, float* output, int N, int D)'
    )


def test_reference_is_torchs_attention(sdpa, draw):
    for case in (*sdpa.CASES, sdpa.BENCHMARK):
        inputs = case.inputs(draw)
        expected = functional.scaled_dot_product_attention(*(inputs[name].double()[None] for name in "QKV"))

        torch.testing.assert_close(sdpa.reference(**inputs)["output"], expected[0], atol=1e-11, rtol=0)


def test_large_scores_leave_float32s_range_both_ways(sdpa, draw):
    inputs = sdpa.large_scores(draw, N=40, D=64)
    exponentials = (inputs["Q"] @ inputs["K"].T / 8).exp()

    assert exponentials[0::2].isinf().all()
    assert (exponentials[1::2] == 0).all()


def test_a_maximum_that_misses_the_dominant_key_overflows(sdpa, draw):
    inputs = sdpa.one_dominant_key(draw, N=77, D=64)
    scores = inputs["Q"] @ inputs["K"].T / 8

    assert (scores[:, -1] - scores[:, :-1].amax(dim=1)).exp().isinf().all()


@pytest.mark.parametrize(
    ("Q", "message"),
    [
        (torch.ones(0, 8), "N must be between"),
        (torch.ones(4097, 8), "N must be between"),
        (torch.ones(2, 129), "D must be between"),
        (torch.full((2, 8), torch.inf), "finite"),
    ],
)
def test_check_refuses(sdpa, Q, message):
    with pytest.raises(ValueError, match=message):
        sdpa.check(Q, Q, Q)
