import pytest
import torch


@pytest.fixture(scope="module")
def backward(load_reference):
    return load_reference("gla-scan-backward")


def by_the_statement(q, k, v, lambdas, dy):
    """The statement's formulas for one head, without automatic differentiation."""
    L, D = q.shape
    gates = lambdas.clamp(1e-4, 1 - 1e-4)
    u = torch.cat([v, v.new_ones(L, 1)], dim=1)
    states = [q.new_zeros(D, D + 1)]
    for t in range(L):
        states.append(gates[t] * states[-1] + k[t].outer(u[t]))

    dq, dk, dv, dlambdas = (torch.zeros_like(tensor) for tensor in (q, k, v, lambdas))
    carried = 0
    for t in reversed(range(L)):
        sums = q[t] @ states[t + 1]
        denominator = sums[D] + 1e-4
        h = torch.cat([dy[t], -(dy[t] @ sums[:D] / denominator)[None]]) / denominator
        R = q[t].outer(h) + carried
        dq[t], dk[t], dv[t] = states[t + 1] @ h, R @ u[t], (k[t] @ R)[:D]
        dlambdas[t] = (R * states[t]).sum() * (gates[t] == lambdas[t])
        carried = gates[t] * R
    return {"dq": dq, "dk": dk, "dv": dv, "dlambdas": dlambdas}


def test_autograd_agrees_with_the_statements_formulas(backward, draw):
    for case in (case for case in backward.CASES if case.cpu):
        inputs = case.inputs(draw)
        expected = by_the_statement(**{name: tensor[-1, -1].double() for name, tensor in inputs.items()})

        result = backward.reference(**inputs)

        last_head = {name: tensor[-1, -1] for name, tensor in result.items()}
        torch.testing.assert_close(last_head, expected, atol=1e-10, rtol=1e-10)


@pytest.mark.parametrize("name", ["q", "k", "v", "lambdas"])
def test_gradients_predict_how_the_forward_problem_changes(backward, load_reference, draw, name):
    forward = load_reference("gla-scan").reference
    inputs = {name: tensor.double() for name, tensor in backward.clamped_gates(draw, (2, 1, 150, 16)).items()}
    gradient = backward.reference(**inputs)[f"d{name}"]
    dy = inputs.pop("dy")
    step = 1e-7 * draw.normal(*gradient.shape).double()

    above, below = (forward(**{**inputs, name: inputs[name] + side * step})["out"] for side in (1, -1))

    assert float(((above - below) * dy).sum() / 2) == pytest.approx(float((gradient * step).sum()), rel=1e-5)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("k", 0, "must be positive"),
        ("dy", torch.inf, "finite"),
        ("lambdas", 1e-4, "bound of the clamp"),
        ("lambdas", 0.9999, "bound of the clamp"),
    ],
)
def test_check_refuses(backward, draw, name, value, message):
    inputs = backward.ordinary(draw, (1, 1, 3, 16))
    inputs[name][0, 0, 1] = value

    with pytest.raises(ValueError, match=message):
        backward.check(**inputs)
