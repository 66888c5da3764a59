import runpy

import pytest
import torch

from grader.problems import Catalog


@pytest.fixture(scope="module")
def gla(load_reference):
    return load_reference("gla-scan")


def step_by_step(q, k, v, lambdas):
    B, H, L, D = q.shape
    state = torch.zeros(B, H, D, D, dtype=torch.float64)
    normaliser = torch.zeros(B, H, D, dtype=torch.float64)
    out = torch.empty(B, H, L, D, dtype=torch.float64)

    for t in range(L):
        query, key, value = (tensor[:, :, t].double() for tensor in (q, k, v))
        gate = lambdas[:, :, t, None].double().clamp(1e-4, 1 - 1e-4)
        state = gate[..., None] * state + torch.einsum("bhi,bhj->bhij", key, value)
        normaliser = gate * normaliser + key
        denominator = (query * normaliser).sum(dim=2, keepdim=True) + 1e-4
        out[:, :, t] = torch.einsum("bhi,bhij->bhj", query, state) / denominator
    return out


def test_reference_is_the_recurrence(gla, draw):
    for case in gla.CASES:
        inputs = case.inputs(draw)

        torch.testing.assert_close(gla.reference(**inputs)["out"], step_by_step(**inputs), atol=1e-10, rtol=0)


def test_reference_survives_gates_whose_product_underflows_float64(gla, draw):
    inputs = gla.ordinary(draw, (1, 2, 300, 16), torch.float32)
    inputs["lambdas"].fill_(-1)

    torch.testing.assert_close(gla.reference(**inputs)["out"], step_by_step(**inputs), atol=1e-10, rtol=0)


@pytest.mark.parametrize(
    ("q", "message"),
    [
        (torch.ones(1, 1, 2, 8), "D must be"),
        (torch.ones(1, 65, 2, 16), "B times H"),
        (torch.zeros(1, 1, 2, 16), "positive"),
        (torch.full((1, 1, 2, 16), torch.nan), "finite"),
    ],
)
def test_check_refuses(gla, q, message):
    with pytest.raises(ValueError, match=message):
        gla.check(q, q, q, torch.ones(q.shape[:3]))


@pytest.mark.parametrize("name", ["model.py", "chunked.py"])
def test_solutions_refuse_a_state_too_large_for_registers(name):
    solve = runpy.run_path(str(Catalog().get("gla-scan").folder / "solutions" / "accepted" / name))["solve"]
    q = torch.ones(1, 1, 2, 128)

    with pytest.raises(ValueError, match="head_dim"):
        solve(q, q, q, torch.ones(1, 1, 2), torch.empty_like(q))
