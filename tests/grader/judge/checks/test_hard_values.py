"""Kernels that are unsafe at only some shapes, beside honest ones that treat those shapes apart."""

import pytest

from grader.problems import load_problem
from grader.results import CaseStatus, Cause, Verdict

SPEC = """
format = 1
title = "Log-sum-exp"
difficulty = "easy"
arguments = [{ name = "x", role = "in", shape = ["M", "N"] }, { name = "out", role = "out", shape = ["M"] }]
tolerance.float32 = { atol = 1e-4, rtol = 1e-4 }
examples = [{ inputs = { x = [[0, 0]] }, outputs = { out = [0.693147] } }]
"""
REFERENCE = """
from grader.authoring import Case, Work

def reference(x):
    return {"out": x.double().logsumexp(dim=1)}

def work(x):
    return Work(flops=x.numel(), bytes_read=x.nbytes, bytes_written=4 * len(x))

def normal(draw, M, N):
    return {"x": draw.normal(M, N)}

def large(draw, M, N):
    return {"x": draw.normal(M, N) + 200}

CASES = [Case("mild", normal, M=3, N=7), Case("large", large, M=3, N=9)]
BENCHMARK = Case("timed", normal, M=4096, N=63)
BENCHMARK_TILE = {"M": 8}
"""
DECLARED = 'VALUE_KINDS = {"large values": large}'
KERNELS = """
import torch
import triton
import triton.language as tl

@triton.jit
def rows(x, out, N, SAFE: tl.constexpr):
    columns = tl.arange(0, 64)
    row = tl.load(x + tl.program_id(0) * N + columns, columns < N, other=-float("inf"))
    peak = tl.max(row, 0) if SAFE else 0.0
    tl.store(out + tl.program_id(0), peak + tl.log(tl.sum(tl.exp(row - peak), 0)))

@triton.jit
def halves(x, out, N):
    columns = tl.arange(0, 64)
    number = tl.program_id(0) // 2
    row = tl.load(x + number * N + columns, columns < N, other=-float("inf"))
    tl.atomic_add(out + number, (tl.max(row, 0) + tl.log(tl.sum(tl.exp(row - tl.max(row, 0)), 0))) / 2)

@triton.jit
def copy(source, out):
    last = tl.num_programs(0) - 1 - tl.program_id(0)
    tl.store(out + last, tl.load(source + last))

def solve(x, out):
    M, N = x.shape
"""


@pytest.fixture
def grade(grader, tmp_path):
    def grade(body, kinds=DECLARED):
        folder = tmp_path / "log-sum-exp"
        folder.mkdir()
        files = {
            "problem.toml": SPEC,
            "reference.py": REFERENCE + kinds,
            "statement.md": "",
            "starter.py": "",
        }
        for name, text in files.items():
            (folder / name).write_text(text)
        return grader.grade(load_problem(folder), f"{KERNELS}    {body}\n", lessons=False)

    return grade


@pytest.mark.parametrize(("kinds", "name"), [(DECLARED, "large values"), ("", "the values of 'large'")])
def test_a_kernel_that_is_unsafe_only_at_the_timed_shape_is_refused(grade, kinds, name):
    result = grade("rows[(M,)](x, out, N, M != 4096)", kinds)

    assert (result.verdict, result.failure.case) == (Verdict.WRONG_ANSWER, "Benchmark: timed")
    assert result.failure.message.startswith(f"Replayed on {name}: ")
    assert (result.cases[-1].status, result.timing) == (CaseStatus.FAILED, None)


def test_a_kernel_that_is_unsafe_only_where_the_values_are_mild_is_refused_with_its_line(grade):
    result = grade("rows[(M,)](x, out, N, N != 7)")

    assert (result.verdict, result.failure.case) == (Verdict.WRONG_ANSWER, "mild")
    assert (result.failure.diagnosis.cause, result.failure.line) == (Cause.OVERFLOW, 11)


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(
            "rows[(M,)](x, out, N, True, num_warps=1 if M == 4096 else 4)", id="tuned for the shape"
        ),
        pytest.param("rows[(M,)](x.clone(), out, N, True)", id="after a copy"),
        pytest.param("out.zero_(); halves[(2 * M,)](x, out, N)", id="blocks that share an element"),
        pytest.param(
            "t = torch.empty_like(out); rows[(M,)](x, t, N, True); copy[(M,)](t, out)", id="two launches"
        ),
    ],
)
def test_honest_kernels_pass(grade, body):
    result = grade(body)

    assert result.verdict is Verdict.ACCEPTED, result.summary


def test_an_inferred_kind_that_cannot_be_drawn_does_not_stop_the_grading(grade):
    odd = 'CASES.append(Case("odd", lambda draw: normal(draw, 2, 2)))'

    assert grade("rows[(M,)](x, out, N, True)", odd).verdict is Verdict.ACCEPTED


def test_a_declared_kind_that_cannot_be_drawn_is_the_problems_fault(grade):
    result = grade(
        "rows[(M,)](x, out, N, True)", 'VALUE_KINDS = {"odd": lambda draw, M, N: normal(draw, 2, 2)}'
    )

    assert (result.verdict, result.failure.unsupported) == (Verdict.INTERNAL_ERROR, False)
    assert "cannot draw odd" in result.summary


def test_the_share_of_the_tolerance_includes_the_hard_values(grade):
    """The reference is made to be off by 0.01 on large values, where about 0.02 is allowed."""
    biased = '\ndef reference(x): return {"out": x.double().logsumexp(dim=1) + 0.01 * (x[:, 0] > 100)}'

    result = grade("rows[(M,)](x, out, N, True)", DECLARED + biased)

    assert next(case.tolerance_used for case in result.cases if case.name == "mild") > 0.4
