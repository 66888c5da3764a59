"""The hard values of the built-in problems, at shapes other than their own cases'."""

import pytest
import torch

from grader.judge.cases.reference import load_reference as loaded
from grader.judge.cases.trials import hidden_trials
from grader.problems import Catalog

PRODUCTS = ["gemv", "matmul", "matmul-autotune", "matmul-bias-relu", "matmul-block-pointer", "matmul-split-k"]
every_problem = pytest.mark.parametrize("problem", Catalog().problems(), ids=lambda problem: problem.slug)


@every_problem
def test_a_problem_whose_cases_differ_in_values_declares_the_kinds(problem):
    assert all(
        kind.is_declared or not kind.at(loaded(problem).benchmarks[-1])
        for kind in loaded(problem).value_kinds
    )


@pytest.mark.parametrize(
    "problem",
    [
        problem
        for problem in Catalog().problems()
        if any(kind.is_declared for kind in loaded(problem).value_kinds)
    ],
    ids=lambda problem: problem.slug,
)
def test_hard_values_fit_the_cases_and_keep_to_the_constraints(problem):
    reference = loaded(problem)
    trials = hidden_trials(problem.spec, reference, "seed", torch.device("cpu"))
    small = [trial for trial in trials if trial.is_small and trial.first.elements < 500_000]
    drawn = [values for trial in small for values in trial.hard_values()]

    assert {name for name, _ in drawn} == {kind.name for kind in reference.value_kinds}
    for _, arguments in drawn:
        reference.check(*arguments.copies())


@pytest.mark.parametrize("slug", PRODUCTS)
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_operands_in_16_bits_miss_the_tolerance_by_far_even_when_scaled(load_reference, draw, slug, dtype):
    module = load_reference(slug)
    (case,) = (case for case in module.CASES if "beyond 16 bits" in case.name)
    inputs = case.inputs(draw)
    scales = {name: 2 ** tensor.abs().max().log2().round() for name, tensor in inputs.items()}
    rounded = {
        name: (tensor / scales[name]).to(dtype).float() * scales[name] for name, tensor in inputs.items()
    }

    got, expected = module.reference(**rounded)["out"], module.reference(**inputs)["out"]

    assert (got - expected).square().mean().sqrt() > 0.02 * expected.square().mean().sqrt()


@pytest.mark.parametrize("D", [8, 16, 32, 64])
@pytest.mark.parametrize(
    ("slug", "sizes"), [("sdpa-three-stage", {"N": 6}), ("flash-attention", {"M": 4, "N": 6})]
)
def test_far_scores_leave_float32s_range_both_ways_at_any_width(load_reference, draw, slug, sizes, D):
    inputs = load_reference(slug).far_scores(draw, D=D, **sizes)
    exponentials = (inputs["Q"] @ inputs["K"].T / D**0.5).exp()

    assert exponentials[0::2].isinf().all()
    assert (exponentials[1::2] == 0).all()


@pytest.mark.parametrize("slug", ["sdpa-three-stage", "conv1d-update", "mxfp-quantize"])
def test_every_hidden_case_runs_without_a_gpu(load_reference, slug):
    assert all(case.cpu for case in load_reference(slug).CASES)
