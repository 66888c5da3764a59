"""An answer may keep what it makes of its weights, although each call brings new ones."""

import pytest
import torch
from torch import nn

from grader.dispatching import DispatchMode
from grader.kernelbench.answer import AnswerModel
from grader.kernelbench.substitution import Substitution
from grader.kernelbench.trace import Launch, checksum_of
from grader.results import Verdict
from tests.grader.kernelbench.tasks import answer, imported

LINEAR = "self.linear = nn.Linear(width, 4)"
DROPPED = "layer = nn.Linear(width, 4); self.b = nn.Parameter(layer.bias.detach().clone())"

# Each is a constructor and a forward that compute x @ weight.T + bias.
RIGHT = {
    "a transposed buffer": (
        f"{LINEAR}; self.register_buffer('t', self.linear.weight.detach().t().contiguous())",
        "return x @ self.t + self.linear.bias",
    ),
    "a view": (f"{LINEAR}; self.t = self.linear.weight.data.t()", "return x @ self.t + self.linear.bias"),
    "a transposed parameter of a dropped layer": (
        f"{DROPPED}; self.t = nn.Parameter(layer.weight.detach().t().contiguous())",
        "return x @ self.t + self.b",
    ),
    "a copy into another layer": (
        f"{DROPPED}; self.other = nn.Linear(4, width, bias=False); "
        "self.other.weight.data.copy_(layer.weight.data.t())",
        "return x @ self.other.weight + self.b",
    ),
    "a folded constant": (
        f"{LINEAR}; self.w = self.linear.weight.detach() * torch.tensor([2.0]); self.w *= 2",
        "return x @ self.w.T / 4 + self.linear.bias",
    ),
    "two weights in one padded tensor": (
        f"{LINEAR}; w, b = self.linear.weight.data, self.linear.bias.data; self.both = w.new_zeros(8, 4); "
        "self.both[:width] = w.T; self.both[7] = b",
        "return nn.functional.pad(x, (0, 7 - x.shape[1])) @ self.both[:7] + self.both[7]",
    ),
    "another dtype and name": (
        "self.fc = nn.Linear(width, 4).double()",
        "return self.fc(x.double()).float()",
    ),
    "a weight shaped like another": (
        "self.w = nn.Parameter(torch.randn(4, width) * 0.1); "
        "self.b = nn.Parameter(torch.zeros_like(self.w[:, 0]))",
        "return x @ self.w.T + self.b",
    ),
    "a copy that is then initialised": (
        f"{DROPPED}; self.w = nn.Parameter(layer.weight.data.clone()); nn.init.xavier_uniform_(self.w)",
        "return x @ self.w.T + self.b",
    ),
    "a weight that is scaled as it is made": (
        "self.fc = nn.Linear(width, 4); self.fc.weight.data = self.fc.weight.data * 0.02",
        "return self.fc(x)",
    ),
    "a copy from before a conversion": (
        f"{LINEAR}; self.t = self.linear.weight.data.t().contiguous(); self.double()",
        "return x @ self.t + self.linear.bias.float()",
    ),
    "a weight in another layout": (
        f"{LINEAR}; self.linear.weight.data = self.linear.weight.data.t().contiguous().t()",
        "return x @ self.linear.weight.as_strided((4, 4), (4, 1)) + self.linear.bias",
    ),
    "another name for a weight": (
        f"{LINEAR}; self.w = self.linear.weight.detach()",
        "return x @ self.w.T + self.linear.bias",
    ),
    "a copy that forward writes to": (
        f"{LINEAR}; self.register_buffer('w', self.linear.weight.data.clone())",
        "return x @ self.w.copy_(self.linear.weight).mul_(2).T / 2 + self.linear.bias",
    ),
    "a cache that is allocated ahead": (
        f"{LINEAR}; self.t = torch.empty(width, 4); self.is_set = False",
        "self.is_set or self.t.copy_(self.linear.weight.t()); self.is_set = True; "
        "return x @ self.t + self.linear.bias",
    ),
    "a cache that the first call fills": (
        f"{LINEAR}; self.t = None",
        "self.t = self.linear.weight.t().contiguous() if self.t is None else self.t; "
        "return x @ self.t + self.linear.bias",
    ),
    "a cache in a dict": (
        f"{LINEAR}; self.cache = {{}}",
        "return x @ self.cache.setdefault(x.dtype, self.linear.weight.t() * 1) + self.linear.bias",
    ),
    "copies in a list, a tuple and a dict": (
        f"{LINEAR}; w, b = self.linear.weight.data, self.linear.bias.data; "
        "self.held = [(w.t().contiguous(),), {'b': b * 2}]",
        "return x @ self.held[0][0] + self.held[1]['b'] / 2",
    ),
    "the weights themselves in a tuple": (
        f"{LINEAR}; self.held = (self.linear.weight, self.linear.bias)",
        "return nn.functional.linear(x, *self.held)",
    ),
    "a closure over a dropped layer": (
        f"{DROPPED}; t = layer.weight.data.t().contiguous(); self.product = lambda x: x @ t",
        "return self.product(x) + self.b",
    ),
    "a square weight transposed in its place": (
        f"{LINEAR}; self.linear.weight.data = self.linear.weight.data.t().contiguous()",
        "return x @ self.linear.weight + self.linear.bias",
    ),
    "a square weight transposed under its name": (
        f"{LINEAR}; self.linear.weight = nn.Parameter(self.linear.weight.t().contiguous())",
        "return x @ self.linear.weight + self.linear.bias",
    ),
    "a square weight that becomes its transposed view": (
        f"{LINEAR}; self.linear.weight.data = self.linear.weight.data.t()",
        "return x @ self.linear.weight + self.linear.bias",
    ),
    "a square weight that the first call transposes": (
        f"{LINEAR}; self.is_set = False",
        "w = self.linear.weight; w.data = w.data if self.is_set else w.data.t().contiguous(); "
        "self.is_set = True; return x @ w + self.linear.bias",
    ),
    "a cache beside a workspace": (
        f"{LINEAR}; self.kept = None",
        "t, y = self.kept = self.kept or (self.linear.weight.t().contiguous(), x.new_empty(len(x), 4)); "
        "return torch.mm(x, t, out=y) + self.linear.bias",
    ),
    "a cache by address and version": (
        f"{LINEAR}; self.cache = {{}}",
        "w = self.linear.weight; t = self.cache.setdefault((w.data_ptr(), w._version), w.t() * 1); "
        "return x @ t + self.linear.bias",
    ),
    "an output that the constructor has warmed up": (
        f"{LINEAR}; self.y = self.linear(torch.ones(3, width)).detach()",
        "torch.addmm(self.linear.bias, x, self.linear.weight.T, out=self.y); return self.y",
    ),
    "a padded tensor of which each call refills one part": (
        f"{LINEAR}; self.both = torch.zeros(8, 4); self.both[:4] = self.linear.weight.data.T",
        "self.both[7] = self.linear.bias; return x @ self.both[:4] + self.both[7]",
    ),
    "a part that is read between two fillings": (
        f"{LINEAR}; w = self.linear.weight.data; self.t = torch.zeros(8, 4); "
        "self.t[:4] = w.T; self.t[4:] = self.t[:4]; self.t[:4] = w",
        "return x @ self.t[4:] + self.linear.bias",
    ),
    "a copy that is reshaped without autograd": (
        f"{LINEAR}; self.w = self.linear.weight.data * 1",
        "return x @ torch.inference_mode()(lambda: self.w.t().reshape(16))().view(4, 4) + self.linear.bias",
    ),
    "a constant that a kernel gets beside an input": (
        f"{LINEAR}; self.var, self.b = torch.ones(4), None",
        "y = torch.empty_like(x); launch(lambda x, v, y: y.copy_(x / v), x, self.var, y); "
        "self.b = self.linear.bias / self.var if self.b is None else self.b; "
        "return y @ self.linear.weight.T + self.b",
    ),
    "a kernel that changes nothing at the first weights": (
        f"{LINEAR}; nn.init.zeros_(self.linear.bias); self.b = self.linear.bias.data * 2; "
        "launch(torch.Tensor.sub_, self.b, self.linear.bias)",
        "return x @ self.linear.weight.T + self.b",
    ),
    "weights that share a storage": (
        "both = torch.randn(5, width); self.w, self.b = nn.Parameter(both[:4]), nn.Parameter(both[4])",
        "return x @ self.w.T + self.b",
    ),
}

# Each is like one of those, and is wrong in KernelBench too, by its second call.
WRONG = {
    "a transposed weight used as if it were not": (
        RIGHT["a square weight transposed in its place"][0],
        "return self.linear(x)",
    ),
    "a copy in a list used as if it were not transposed": (
        f"{LINEAR}; self.held = [self.linear.weight.data.t().contiguous()]",
        "return x @ self.held[0].T + self.linear.bias",
    ),
    "a weight that every call transposes": (
        LINEAR,
        "w = self.linear.weight; w.data = w.data.t().contiguous(); return x @ w + self.linear.bias",
    ),
    "a cache beside a workspace that is never cleared": (
        f"{LINEAR}; self.kept = None",
        "t, y = self.kept = self.kept or (self.linear.weight.t().contiguous(), x.new_zeros(len(x), 4)); "
        "return y.addmm_(x, t) + self.linear.bias",
    ),
    "a cache beside a kept input": (
        f"{LINEAR}; self.kept = None",
        "t, x = self.kept = self.kept or (self.linear.weight.t().contiguous(), x * 1); "
        "return x @ t + self.linear.bias",
    ),
    "a sum of inputs that starts from a weight": (
        f"{LINEAR}; self.y = self.linear.bias.data.expand(3, 4) * 0",
        "return self.y.add_(self.linear(x)) * 1",
    ),
    "a sum of weights that starts from a weight": (
        f"{LINEAR}; self.b = self.linear.bias.data * 0",
        "return x @ self.linear.weight.T + self.b.add_(self.linear.bias)",
    ),
    "a copy that a kernel transposes in every call": (
        f"{LINEAR}; self.t = self.linear.weight.data.clone()",
        "launch(lambda t: t.copy_(t.T.clone()), self.t); return x @ self.t + self.linear.bias",
    ),
    "a copy in a list that every call scales": (
        f"{LINEAR}; self.held = [self.linear.weight.data.t() / 2]",
        "return x @ self.held[0].mul_(2) + self.linear.bias",
    ),
}


def built(layers, body):
    substitution = Substitution()

    def launch(kernel, *tensors):
        substitution.launch(Launch("kernel", lambda given: kernel(*given), ()), tensors)

    names = {"torch": torch, "nn": nn, "launch": launch}
    source = answer(body, layers)
    exec(source[source.index("class ModelNew") :], names)
    return AnswerModel(lambda: names["ModelNew"](4), substitution)


def drawn():
    return torch.randn(3, 4), {"linear.weight": torch.randn(4, 4), "linear.bias": torch.randn(4)}


@pytest.mark.parametrize(("layers", "body"), RIGHT.values(), ids=RIGHT)
def test_each_call_follows_its_own_weights(layers, body):
    model = built(layers, body)

    for x, weights in (drawn(), drawn(), drawn()):
        torch.testing.assert_close(model([x], weights), nn.functional.linear(x, *weights.values()))


@pytest.mark.parametrize(("layers", "body"), WRONG.values(), ids=WRONG)
def test_a_wrong_answer_is_not_mended(layers, body):
    model = built(layers, body)
    (first, _), (x, weights) = drawn(), drawn()

    model([first], weights)

    assert not model([x], weights).allclose(nn.functional.linear(x, *weights.values()), atol=1e-3)


class Operations(DispatchMode):
    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if not operation.is_view:
            self.names.append(operation.overloadpacket.__name__)
        return operation(*args, **(kwargs or {}))


def operations_of_calls(layers, body):
    model, found = built(f"{LINEAR}; {layers}", body), []
    for x, weights in (drawn() for _ in range(4)):
        with Operations() as operations:
            result = model([x], weights)

        torch.testing.assert_close(result, nn.functional.linear(x, *weights.values()))
        found.append(operations.names)
    return found


@pytest.mark.parametrize("constant", ["torch.zeros(4)", "torch.ones(4) - 1", "torch.tensor([0.0] * 4)"])
def test_a_constant_is_not_made_again_for_a_kernel(constant):
    body = (
        "b = torch.empty(4); launch(lambda a, c, b: torch.sub(a, c, out=b), self.linear.bias, self.c, b); "
        "return x @ self.linear.weight.T + b"
    )

    assert operations_of_calls(f"self.c = {constant}", body) == [["empty", "sub", "mm", "add"]] * 4


@pytest.mark.parametrize(
    ("rows", "filling"), [(4, "self.t.data.copy_(w.t())"), (8, "self.t[:4] = w.t()")], ids=["data", "slice"]
)
def test_a_workspace_is_filled_once_through_a_view(rows, filling):
    body = f"w = self.linear.weight; {filling}; return x @ self.t[:4] + self.linear.bias"

    assert operations_of_calls(f"self.t = torch.zeros({rows}, 4)", body) == [["copy_", "mm", "add"]] * 4


def test_the_fillings_of_earlier_calls_do_not_pile_up():
    body = (
        "self.t[:4] = self.linear.weight.T; self.t[7] = self.linear.bias; return x @ self.t[:4] + self.t[7]"
    )

    _, second, *later = operations_of_calls("self.t = torch.zeros(8, 4)", body)

    assert later == [second, second]


@pytest.mark.parametrize("size", [2, 7, 16, 64])
def test_a_checksum_depends_on_the_order(monkeypatch, size):
    monkeypatch.setattr("grader.kernelbench.trace._WORDS_AT_ONCE", 2)
    values = torch.arange(size, dtype=torch.uint8)

    assert checksum_of(values) == checksum_of(values.clone())
    assert checksum_of(values) != checksum_of(values.roll(size // 2))


def test_a_plain_copy_costs_nothing():
    model = built(f"{DROPPED}; self.w = nn.Parameter(layer.weight.data.clone())", "return self.w, self.b")
    x, weights = drawn()

    assert [each.data_ptr() for each in model([x], weights)] == [each.data_ptr() for each in weights.values()]


SEED = "self.linear.bias.data.clone()"


@pytest.mark.parametrize(
    ("built_as", "then"), [(SEED, "self.sum"), ("None", f"{SEED} if self.sum is None else self.sum")]
)
def test_a_sum_that_is_never_reset_is_not_reset_for_it(built_as, then):
    """Like a kernel, NumPy writes where no trace sees it."""
    body = f"self.sum = {then}; self.sum.numpy()[:] += 1; return self.sum.clone()"
    model = built(f"{LINEAR}; self.sum = {built_as}", body)
    x, weights = drawn()

    once, again = model([x], weights), model([x], weights)

    torch.testing.assert_close(once, weights["linear.bias"] + 1)
    assert not again.allclose(once)


@pytest.mark.parametrize("first", ["self.linear(x)", "torch.zeros(4) + self.linear.bias"])
def test_a_kept_answer_stays_kept_beside_a_cache(first):
    body = f"self.t = self.linear.weight.t() * 1; self.y = getattr(self, 'y', {first}); return self.y"
    model = built(LINEAR, body)

    once, again = (model([x], weights) for x, weights in (drawn(), drawn()))
    assert once is again


@pytest.mark.parametrize(
    "name",
    ["a transposed parameter of a dropped layer", "two weights in one padded tensor", "a cache in a dict"],
)
def test_the_recording_makes_them_again_for_the_replay(grader, tmp_path, name):
    layers, body = RIGHT[name]
    problem = imported(tmp_path, layers=LINEAR, result="self.linear(x).relu()", width=6)

    result = grader.grade(
        problem, answer(f"{body.replace('return ', 'return relu(')})", layers), author="kernelbench"
    )

    assert result.verdict is Verdict.ACCEPTED, result.summary
