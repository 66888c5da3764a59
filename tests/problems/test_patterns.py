"""Reductions, scans, convolutions and sparsity: each reference against numpy or plain Python."""

import heapq
import itertools

import numpy as np
import pytest
import torch
from numpy.lib.stride_tricks import sliding_window_view

from grader.authoring import Free, WrongOutputError
from tests.problems.small import small_inputs


def compaction(x):
    kept = [value for value in x if value > 0]
    return {"out": kept, "count": [len(kept)]}


def top_k(x, k):
    indices = np.array([heapq.nlargest(k, range(len(row)), key=row.__getitem__) for row in x])
    return {"values": np.take_along_axis(x, indices, axis=1), "indices": indices}


def max_pool(x, kH, kW, sH, sW):
    rows, columns = range(0, x.shape[0] - kH + 1, sH), range(0, x.shape[1] - kW + 1, sW)
    return {"out": [[x[r : r + kH, c : c + kW].max() for c in columns] for r in rows]}


def stencil(u, alpha):
    around = sum(np.roll(u, step, axis) for axis in range(3) for step in (-1, 1))
    out = u + alpha * (around - 6 * u)
    for axis, face in itertools.product(range(3), (0, -1)):
        out.swapaxes(0, axis)[face] = u.swapaxes(0, axis)[face]
    return {"out": out}


def spmv(row_offsets, columns, values, x):
    return {
        "y": [values[start:end] @ x[columns[start:end]] for start, end in itertools.pairwise(row_offsets)]
    }


ANSWERS = {
    "sum": lambda x: {"out": [x.sum()]},
    "dot-product": lambda a, b: {"out": [a @ b]},
    "argmax": lambda x: {"out": [x.argmax()]},
    "mean-variance": lambda x: {"mean": [x.mean()], "variance": [x.var()]},
    "logsumexp": lambda x: {"out": np.logaddexp.reduce(x, axis=1)},
    "histogram": lambda values: {"counts": np.histogram(values, range(257))[0]},
    "prefix-sum": lambda x: {"out": list(itertools.accumulate(x))},
    "stream-compaction": compaction,
    "top-k": top_k,
    "sort-rows": lambda x: {"out": [sorted(row) for row in x]},
    "conv-1d": lambda x, kernel: {"out": np.correlate(x, kernel, "valid")},
    "conv-2d": lambda x, kernel: {"out": np.tensordot(sliding_window_view(x, kernel.shape), kernel)},
    "max-pool-2d": max_pool,
    "stencil-3d": stencil,
    "spmv-csr": spmv,
}


def plain(value):
    if not torch.is_tensor(value):
        return value
    return (value.double() if value.is_floating_point() else value).numpy()


@pytest.mark.parametrize("slug", ANSWERS)
def test_the_reference_agrees_with_an_independent_answer(load_reference, draw, slug):
    module = load_reference(slug)
    cases = small_inputs(module, draw)

    assert len(cases) >= 4
    for inputs in cases:
        expected = ANSWERS[slug](**{name: plain(value) for name, value in inputs.items()})

        for name, output in module.reference(**inputs).items():
            fixed = output.values[~output.where] if isinstance(output, Free) else output
            np.testing.assert_allclose(fixed, expected[name], rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize(
    ("out", "complaint"), [([3, 2, 1, 0], "no positive element"), ([3, 3, 2, 0], "too often")]
)
def test_compaction_may_reorder_the_elements_but_not_change_them(load_reference, out, complaint):
    any_order = load_reference("stream-compaction").any_order
    x = torch.tensor([2.0, -1, 3, 2])
    expected = {"out": torch.tensor([2.0, 3, 2, 0]), "count": torch.tensor([3])}

    any_order({"out": torch.tensor([3.0, 2, 2, 0])}, expected, x)
    with pytest.raises(WrongOutputError, match=complaint):
        any_order({"out": torch.tensor(out).float()}, expected, x)


@pytest.mark.parametrize(("indices", "complaint"), [([0, 1], "does not point"), ([2, 2], "twice")])
def test_top_k_may_break_ties_any_way_with_distinct_columns(load_reference, indices, complaint):
    any_ties = load_reference("top-k").any_ties
    x, values = torch.tensor([[7.0, 1, 7, 7]]), torch.tensor([[7.0, 7]])

    any_ties({"values": values, "indices": torch.tensor([[3, 0]])}, {}, x, 2)
    with pytest.raises(WrongOutputError, match=complaint):
        any_ties({"values": values, "indices": torch.tensor([indices])}, {}, x, 2)


@pytest.mark.parametrize("value", [-1, 256])
def test_a_custom_histogram_needs_values_that_have_a_bin(load_reference, value):
    with pytest.raises(ValueError, match="between 0 and 255"):
        load_reference("histogram").check(torch.tensor([0, value]))


@pytest.mark.parametrize(
    ("row_offsets", "columns", "complaint"),
    [
        ([1, 1, 2], [0, 1], "start at 0"),
        ([0, 3, 2], [0, 1], "never decrease"),
        ([0, 1, 3], [0, 1], "end at nnz"),
        ([0, 1, 2], [0, 2], "between 0 and 1"),
        ([0, 1, 2], [-1, 0], "between 0 and 1"),
        ([0, 2, 2], [1, 1], "must increase"),
    ],
)
def test_a_custom_matrix_must_be_valid_csr(load_reference, row_offsets, columns, complaint):
    check = load_reference("spmv-csr").check

    with pytest.raises(ValueError, match=complaint):
        check(torch.tensor(row_offsets).int(), torch.tensor(columns).int(), torch.ones(2), torch.ones(2))
