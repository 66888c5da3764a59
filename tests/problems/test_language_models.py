"""The references of the language-model problems, against torch's operators and plain loops."""

import math

import pytest
import torch
from torch.nn import functional

from grader.authoring import WrongOutputError
from tests.problems.small import small_inputs

attend = functional.scaled_dot_product_attention


def test_causal_attention_is_torchs(load_reference, draw):
    module = load_reference("causal-attention")
    for inputs in small_inputs(module, draw):
        q, k, v = (inputs[name].double() for name in "qkv")
        (_, H, L, D), G = q.shape, k.shape[1]
        scores = q @ k[:, torch.arange(H) // (H // G)].mT / math.sqrt(D)
        scores += torch.full((L, L), -math.inf).triu(1)

        got = module.reference(**inputs)

        torch.testing.assert_close(got["out"], attend(q, k, v, is_causal=True, enable_gqa=True))
        torch.testing.assert_close(got["lse"], scores.logsumexp(dim=3))


def test_attention_backward_is_autograds(load_reference, draw):
    module = load_reference("attention-backward")
    for inputs in small_inputs(module, draw):
        q, k, v = (inputs[name].double().requires_grad_() for name in "qkv")
        o = attend(q, k, v, is_causal=True)
        gradients = torch.autograd.grad(o, (q, k, v), inputs["do"].double())

        got = module.reference(**{**inputs, "o": o.detach()})

        torch.testing.assert_close(inputs["o"].double(), o, atol=1e-5, rtol=2**-8)
        torch.testing.assert_close((got["dq"], got["dk"], got["dv"]), gradients, atol=1e-4, rtol=1e-4)


def test_a_sliding_window_is_attention_under_a_band(load_reference, draw):
    module = load_reference("sliding-window-attention")
    for inputs in small_inputs(module, draw):
        q, k, v = (inputs[name].double() for name in "qkv")
        band = torch.ones(q.shape[1], q.shape[1], dtype=torch.bool).tril().triu(1 - inputs["window"])

        torch.testing.assert_close(module.reference(**inputs)["out"], attend(q, k, v, band))


def test_paged_decode_is_attention_over_the_tokens_in_the_table(load_reference, draw):
    module = load_reference("paged-decode")
    inputs = module.CASES[0].inputs(draw)

    got = module.reference(**inputs)["out"]

    for row, length in enumerate(inputs["seq_lens"]):
        places = [(inputs["page_table"][row, token // 16], token % 16) for token in range(length)]
        k, v = (torch.stack([inputs[name][at] for at in places], dim=1) for name in ("k_cache", "v_cache"))
        right = attend(inputs["q"][row, :, None].double(), k.double(), v.double(), enable_gqa=True)
        torch.testing.assert_close(got[row], right[:, 0])


def test_routing_lists_each_experts_slots(load_reference, draw):
    module = load_reference("moe-routing")
    for inputs in small_inputs(module, draw):
        logits, k = inputs["logits"].double(), inputs["k"]

        got = module.reference(**inputs)

        largest = [sorted(row, reverse=True)[:k] for row in logits.tolist()]
        assert logits.gather(1, got["experts"]).tolist() == largest
        shares = logits.softmax(dim=1).gather(1, got["experts"])
        torch.testing.assert_close(got["gates"], shares / shares.sum(dim=1, keepdim=True))

        groups = [[] for _ in logits[0]]
        for slot, expert in enumerate(got["experts"].flatten().tolist()):
            groups[expert].append(slot)
        assert [part.tolist() for part in got["slots"].tensor_split(got["offsets"])] == [[], *groups, []]


@pytest.mark.parametrize(
    ("slots", "message"),
    [([1, 1, 0, 3], "twice"), ([0, 2, 1, 3], "did not choose")],
    ids=["twice", "misplaced"],
)
def test_routing_takes_any_order_only_within_a_group(load_reference, slots, message):
    module = load_reference("moe-routing")
    logits = torch.tensor([[0.0, 1], [1, 0]])
    right = module.reference(logits, 2)

    module.any_order({**right, "slots": torch.tensor([2, 1, 3, 0])}, right, logits, 2)
    with pytest.raises(WrongOutputError, match=message):
        module.any_order({**right, "slots": torch.tensor(slots)}, right, logits, 2)


def sample_by_hand(probs, top_p, uniform):
    mass = 0
    for threshold in sorted(probs, reverse=True):
        mass += threshold
        if mass >= top_p:
            break

    nucleus = {token: each for token, each in enumerate(probs) if each >= threshold}
    left = uniform * sum(nucleus.values())
    return next(token for token, each in nucleus.items() if (left := left - each) < 0)


def test_top_p_sampling_is_a_walk_through_the_nucleus(load_reference, draw):
    module = load_reference("top-p-sampling")
    for inputs in small_inputs(module, draw):
        rows = zip(*(each.tolist() for each in inputs.values()), strict=True)

        assert module.reference(**inputs)["tokens"].tolist() == [sample_by_hand(*row) for row in rows]


@pytest.mark.parametrize(("uniform", "accepted"), [(0.4999, [0]), (0.5, [0, 2]), (0.5001, [2])])
def test_top_p_sampling_allows_for_rounding_only_at_a_boundary(load_reference, uniform, accepted):
    module = load_reference("top-p-sampling")
    inputs = torch.tensor([[0.375, 0.125, 0.375, 0.125]]), torch.tensor([0.5]), torch.tensor([uniform])
    right = module.reference(*inputs)

    for token in range(4):
        got = {"tokens": torch.tensor([token])}
        if token in accepted:
            module.up_to_rounding(got, right, *inputs)
        else:
            with pytest.raises(WrongOutputError):
                module.up_to_rounding(got, right, *inputs)


def test_selective_scan_is_the_recurrence(load_reference, draw):
    module = load_reference("selective-scan")
    for inputs in small_inputs(module, draw, most=30_000):
        u, delta, A, B, C, skip = (each.double() for each in inputs.values())
        state, out = 0, skip[:, None] * u
        for t in range(u.shape[2]):
            step = delta[:, :, t, None]
            state = (step * A).exp() * state + step * B[:, None, :, t] * u[:, :, t, None]
            out[:, :, t] += (C[:, None, :, t] * state).sum(dim=2)

        torch.testing.assert_close(module.reference(**inputs), {"out": out, "state": state})
