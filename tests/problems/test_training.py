"""The norms, the losses and the optimiser: each reference against torch's operators and autograd."""

import pytest
import torch
from torch.nn import functional


def gradients(function, upstream, **leaves):
    leaves = {name: leaf.clone().requires_grad_() for name, leaf in leaves.items()}
    function(*leaves.values()).backward(upstream)
    return {name: leaf.grad for name, leaf in leaves.items()}


def add_rmsnorm(x, residual, gamma, eps):
    return {"residual": x + residual, "out": functional.rms_norm(x + residual, gamma.shape, gamma, eps)}


def softmax_backward(y, dy):
    return gradients(lambda x: x.softmax(dim=1), dy, dx=y.log())


def cross_entropy_backward(logits, target):
    return gradients(lambda x: functional.cross_entropy(x, target.long()), None, dlogits=logits)


def layernorm_backward(x, gamma, dy, eps):
    def forward(x, gamma, beta):
        return functional.layer_norm(x, gamma.shape, gamma, beta, eps)

    return gradients(forward, dy, dx=x, dgamma=gamma, dbeta=torch.zeros_like(gamma))


def adamw(p, grad, m, v, lr, beta1, beta2, eps, decay, step):
    p.grad = grad
    optimiser = torch.optim.AdamW([p], lr, (beta1, beta2), eps, decay)
    optimiser.state[p] = {"step": torch.tensor(step - 1.0), "exp_avg": m, "exp_avg_sq": v}
    optimiser.step()
    return {"p": p, "m": m, "v": v}


ANSWERS = {
    "rmsnorm": lambda x, gamma, eps: {"out": functional.rms_norm(x, gamma.shape, gamma, eps)},
    "layernorm": lambda x, gamma, beta, eps: {"out": functional.layer_norm(x, gamma.shape, gamma, beta, eps)},
    "add-rmsnorm": add_rmsnorm,
    "cross-entropy": lambda logits, target: {"loss": functional.cross_entropy(logits, target.long())[None]},
    "softmax-backward": softmax_backward,
    "cross-entropy-backward": cross_entropy_backward,
    "layernorm-backward": layernorm_backward,
    "adamw-step": adamw,
}


def widened(value):
    return value.double() if torch.is_tensor(value) and value.is_floating_point() else value


@pytest.mark.parametrize("slug", ANSWERS)
def test_the_reference_agrees_with_torch(load_reference, draw, slug):
    module = load_reference(slug)
    # A softmax that was rounded to float32 adds up to 1 only roughly, and autograd's own does exactly.
    atol = 2e-6 if slug == "softmax-backward" else 1e-11

    for case in (case for case in module.CASES if case.cpu):
        inputs = case.inputs(draw)
        expected = ANSWERS[slug](**{name: widened(value) for name, value in inputs.items()})

        torch.testing.assert_close(module.reference(**inputs), expected, rtol=1e-9, atol=atol)
