"""What the watch records of an operator gives torch's own result when it is replayed on other values."""

import gc
import weakref

import pytest
import torch
import torch.nn.functional as F

from grader.devices.cuda.steps import AdoptingSteps
from grader.devices.operators import operate, tf32_allowed
from grader.devices.replay import movement, table_of
from grader.operators import OPERATORS
from grader.recording.audit import audit
from grader.recording.recorder import SCRATCH_POISON, Recorder, RuleError, as_bytes
from grader.recording.schema import Operator, Recording
from grader.toolchains.triton.torch_watch import Allowance, watching_torch

USES = ("fill", "copy", "convert")
EVERYTHING = Allowance(USES, OPERATORS)
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def through_a_module(x, w):
    linear = torch.nn.Linear(6, 4, bias=False, device="meta")
    linear.weight = torch.nn.Parameter(w[0, 0, :4])
    return F.dropout(linear(x), training=False)


def with_running_statistics(x, w):
    mean, variance = torch.zeros(4, device=x.device), torch.ones(4, device=x.device)
    return F.batch_norm(x, mean, variance, training=True) + mean[:, None, None]


# Each takes x and w, of shapes [2, 4, 6, 6] and [4, 4, 6, 6], and comes with the names of its steps.
FUNCTIONS = {
    "convolution": (lambda x, w: F.conv2d(x, w[..., :3, :3], padding="same"), "conv2d"),
    "transposed": (lambda x, w: F.conv_transpose2d(x, w, w[0, :, 0, 0], stride=2), "conv_transpose2d"),
    "channels last": (lambda x, w: F.conv2d(x.to(memory_format=torch.channels_last), w, padding=2), "conv2d"),
    "norms": (lambda x, w: F.group_norm(F.layer_norm(x, (6,), w[0, 0, 0]), 2), "layer_norm group_norm"),
    "more norms": (lambda x, w: F.rms_norm(F.instance_norm(x), (6,)), "instance_norm rms_norm"),
    "running statistics": (with_running_statistics, "batch_norm add"),
    "a module": (through_a_module, "linear"),
    "products": (lambda x, w: torch.einsum("bchw,cchw->bh", x @ w[0], w), "matmul einsum"),
    "attention": (
        lambda x, w: F.scaled_dot_product_attention(x, x, x, is_causal=True),
        "scaled_dot_product_attention",
    ),
    "pools": (lambda x, w: F.avg_pool2d(F.max_pool2d(x, 2), 2), "max_pool2d avg_pool2d"),
    "numbers": (lambda x, w: (1 - x / 2).clamp(-1e300 * 1e300, 1) ** 2, "div rsub clamp pow"),
    "a number on the host": (lambda x, w: x * torch.tensor(2.5), "mul"),
    "in place": (lambda x, w: x.clone().mul_(w[:2]).relu_(), "mul_ relu_"),
    "in place on a constant": (lambda x, w: torch.arange(6.0, device=x.device).add_(x[0, 0, 0]), "add_"),
    "too large a constant": (lambda x, w: x * x.new_ones(600, 600).tril()[:6, :6], "tril mul"),
    "into an empty out": (lambda x, w: torch.add(x, 1, out=x.new_empty(0)), "add"),
    "two results": (lambda x, w: x.gather(1, x.max(1, keepdim=True).indices), "max gather"),
    "a dtype": (lambda x, w: x.softmax(-1, dtype=torch.float64).cumsum(0), "softmax cumsum"),
    "indices": (lambda x, w: x[:, [3, 0], w[0, 0, 0, :2].argsort()], "argsort index"),
    "a list": (lambda x, w: F.pad(torch.cat([x, w]), (1, 2, 0, 1), "reflect"), "cat pad"),
    "too long a list": (lambda x, w: torch.cat([x] * 65), ""),
    "a mask": (lambda x, w: torch.where(x > 0, x, 0.0).masked_fill(x > 1, 5), "gt where gt masked_fill"),
    "a loss": (lambda x, w: F.cross_entropy(x, w[:2].argmax(1)), "argmax cross_entropy_loss"),
    "made of others": (lambda x, w: F.softsign(x.transpose(1, 2).reshape(2, -1)), "abs add div"),
    "its own input": (lambda x, w: torch.einsum("abcd->dcba", x), "einsum"),
}


def draw(device):
    return [torch.randn(2, 4, 6, 6, device=device), torch.randn(4, 4, 6, 6, device=device)]


def recorded(function, tensors, allowance):
    recorder = Recorder([(tensor, False) for tensor in tensors], lambda: 7)
    with watching_torch(recorder, allowance):
        result = function(*tensors)

    view = recorder.view(result)
    recording = Recording.model_validate_json(recorder.finish().model_dump_json())
    audit(recording, [tensor.nbytes for tensor in tensors])
    return recording, view


def replayed(recording, tensors):
    buffers = [as_bytes(tensor.untyped_storage()) for tensor in tensors]
    for scratch in recording.scratch:
        table = table_of(scratch, ())
        start = torch.full((scratch.size,), SCRATCH_POISON, dtype=torch.uint8) if table is None else table
        buffers.append(start.to(tensors[0].device, copy=True))

    for step in recording.steps:
        operate(step, buffers) if isinstance(step, Operator) else movement(step, buffers)()
    return buffers


def names_in(recording):
    return " ".join(step.name for step in recording.steps if isinstance(step, Operator))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("function", "names"), FUNCTIONS.values(), ids=FUNCTIONS)
def test_a_recording_from_either_device_replays_on_the_cpu_too(function, names, device):
    recording, view = recorded(function, draw(device), EVERYTHING)

    assert names_in(recording) == names
    for tensors in map(draw, {device, "cpu"}):
        memory = replayed(recording, tensors)[view.buffer].view(getattr(torch, view.dtype))
        torch.testing.assert_close(
            memory.as_strided(view.shape, view.strides, view.offset), function(*tensors)
        )


def test_every_listed_operator_exists():
    assert [name for name in sorted(OPERATORS) if not hasattr(torch.ops.aten, name)] == []


def test_a_function_is_taken_apart_until_it_is_allowed():
    recording, _ = recorded(lambda x, w: x @ w[0], draw("cpu"), Allowance(USES, frozenset(["bmm"])))

    assert names_in(recording) == "bmm"


REFUSED = {
    "a shape from the data": (lambda x, w: x.nonzero(), "not among the operators"),
    "where's other meaning": (lambda x, w: torch.where(x > 0)[0], "nonzero"),
    "a mask as an index": (lambda x, w: x[x > 0], "a mask as an index"),
    "random numbers": (lambda x, w: torch.bernoulli(x.sigmoid()), "bernoulli"),
    "a private operator": (lambda x, w: F.interpolate(x, 3, mode="nearest-exact"), "nearest_exact"),
    "a tensor for a number": (lambda x, w: x.masked_fill(x > 0, w.max()), "a tensor as its value"),
    "a branch on the data": (lambda x, w: x if x.sum() > 0 else w, "on the host"),
}


@pytest.mark.parametrize(("function", "words"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_replayed_is_refused_even_if_all_is_allowed(function, words):
    with pytest.raises(RuleError, match=words):
        recorded(function, draw("cpu"), EVERYTHING)


def test_the_choice_of_tf32_is_recorded():
    with tf32_allowed(in_products=True, in_convolutions=False):
        (step,) = recorded(lambda x, w: x @ w[0], draw("cpu"), EVERYTHING)[0].steps

    assert (step.tf32_products, step.tf32_convolutions) == (True, False)


@pytest.mark.parametrize(("function", "offers"), [(lambda x, w: x.exp(), 1), (lambda x, w: x.exp_(), 0)])
def test_only_fresh_memory_is_offered_for_adoption(function, offers):
    tensors, offered = draw("cpu"), []
    recording, view = recorded(lambda x, w: x.exp(), tensors, EVERYTHING)
    (step,) = recorded(function, tensors, EVERYTHING)[0].steps

    forged = step.model_copy(update={"results": (view,)})
    operate(forged, replayed(recording, tensors), lambda number, memory: offered.append(number))

    assert offered == [view.buffer] * offers


def test_a_graphs_results_are_free_for_the_next_graph_without_a_collection():
    tensors = draw("cpu")
    recording, _ = recorded(lambda x, w: x / (1 + x.abs()), tensors, EVERYTHING)
    steps, adopted = AdoptingSteps(recording, [], replayed(recording, tensors), []), []

    gc.collect(0)
    for action in steps.actions:
        action()
        adopted += [weakref.ref(memory.untyped_storage()) for memory in steps._buffers[2:]]

    assert adopted
    assert {each() for each in adopted} <= {None, *(home.untyped_storage() for home in steps._homes)}
