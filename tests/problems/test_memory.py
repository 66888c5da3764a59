"""A card that meets a problem's needs must hold the judge's tensors. They are counted on the meta device."""

import weakref
from functools import partial

import pytest
import torch
from torch.fx.experimental import _config
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from grader.authoring import Draw
from grader.judge.cases.arguments import bind
from grader.judge.cases.reference import load_reference
from grader.messages import MAX_SHIFT_BYTES
from grader.problems import Catalog

# What such cards report, or a little less. A problem that states no need is sent to the first too.
CARD_OF_4_GB, CARD_OF_6_GB = 3700, 5700

# For three CUDA contexts, the buffers that flush the cache, and the outputs that timed replays keep.
OVERHEAD_MB = 1500

REAL_BYTES = 1024
DRAW = Draw(1, 2, torch.device("cpu"))

# The meta device has no answer for these, since they depend on the values.
STAND_INS = {
    torch.ops.aten._local_scalar_dense.default: lambda tensor: 1,
    torch.ops.aten.bincount.default: lambda tensor, _, length: tensor.new_empty(length, dtype=torch.int64),
}


def tensors_in(values):
    return [value for value in tree_leaves(values) if isinstance(value, torch.Tensor)]


def storages_of(values):
    return {tensor.untyped_storage() for tensor in tensors_in(values)}


class Tally(TorchDispatchMode):
    """Puts large tensors on the meta device. Small ones keep their values, which a reference may read."""

    def __init__(self):
        super().__init__()
        self.alive = self.peak = 0

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        result = self._run(operator, arguments, options or {})
        for storage in storages_of(result) - storages_of((arguments, options)):
            self._count(storage.nbytes())
            weakref.finalize(storage, self._count, -storage.nbytes())
        return result

    def _count(self, size):
        self.alive += size
        self.peak = max(self.peak, self.alive)

    def _run(self, operator, arguments, options):
        really = partial(operator, *arguments, **options)
        is_real = not any(tensor.is_meta for tensor in tensors_in((arguments, options)))
        if operator in STAND_INS:
            return really() if is_real else STAND_INS[operator](*arguments)
        if is_real and operator.is_view:
            return really()

        arguments, options = tree_map_only(torch.Tensor, lambda each: each.to("meta"), (arguments, options))
        result = operator(*arguments, **options | ({"device": "meta"} if "device" in options else {}))
        is_small = all(tensor.nbytes <= REAL_BYTES for tensor in tensors_in(result))
        return really() if is_real and is_small else result


def measured(action, *arguments):
    """Its result, and the most bytes that it held at once."""
    with Tally() as tally, _config.patch(meta_nonzero_assume_all_nonzero=True):
        return action(*arguments), tally.peak


def held_bytes(arguments):
    return sum(storage.nbytes() for storage in storages_of(arguments.inputs))


def replay_bytes(problem, case):
    """New inputs and their outputs, beside the next draw, the staging's two copies, or the reference."""
    reference = load_reference(problem)
    inputs, drawing = measured(case.inputs, DRAW)
    arguments = bind(problem.spec, inputs)
    outputs = sum(arguments.slots[output.name].size for output in problem.spec.outputs)

    others = [measured(make, DRAW)[1] for kind in reference.value_kinds if (make := kind.at(case))]
    _, answering = measured(lambda: reference.compute(*arguments.copies()))
    return held_bytes(arguments) + outputs + max(drawing, *others, 2 * arguments.arena_bytes, answering)


def needed_mb(problem, cases):
    """The judge keeps each case's first inputs and one arena. The largest case and the last are replayed."""
    kept = {case: bind(problem.spec, measured(case.inputs, DRAW)[0]) for case in cases}
    largest = max(cases, key=lambda case: kept[case].arena_bytes)

    arena = kept[largest].arena_bytes + MAX_SHIFT_BYTES
    busiest = max(replay_bytes(problem, case) for case in {largest, cases[-1]})
    return OVERHEAD_MB + ((sum(map(held_bytes, kept.values())) + arena + busiest) >> 20)


def test_temporaries_are_counted_while_they_live_and_views_are_not():
    def action():
        x = torch.ones(1 << 30).double()
        return x[None].mul_(2) + x.sum()

    result, peak = measured(action)

    assert result.is_meta
    assert peak >> 30 == 16


@pytest.mark.parametrize("problem", Catalog().problems(), ids=lambda problem: problem.slug)
def test_every_card_that_is_asked_to_run_a_case_can_hold_it(problem):
    reference, stated = load_reference(problem), problem.spec.needs.gpu_memory_mb
    large = [case for case in reference.cases if not (case.cpu or case.gpu_memory_mb)]
    for_all = [*large, *reference.benchmarks]

    assert needed_mb(problem, for_all) <= max(stated, CARD_OF_4_GB) <= CARD_OF_6_GB
    for case in (case for case in reference.cases if case.gpu_memory_mb):
        assert needed_mb(problem, [*for_all, case]) <= case.gpu_memory_mb, case.name
