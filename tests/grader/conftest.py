import copy
import dataclasses
from functools import partial
from pathlib import Path

import pytest

from grader.devices.cuda.turn import GpuTurn
from grader.devices.virtual.gpu import VirtualGpu
from grader.problems import load_problem
from tests.grader import triton_in_process
from tests.grader.limits import with_rules
from tests.grader.timer import HostTimer

SOURCE = """\
import torch
import triton
import triton.language as tl

@triton.jit
def helper(value):
    return value

@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = i < n
    total = tl.load(x + i, mask) + tl.load(y + i, mask)
    tl.store(out + i, helper(total), mask)

def solve(x, y, rows, out):
    n = x.numel()
    add[(triton.cdiv(n, 32),)](x, y, out, n, 32)
"""


@pytest.fixture
def grade(grader):
    """Grade SOURCE with some of its text replaced, under the given rules."""
    problem = load_problem(Path(__file__).parent / "problems/add")

    def grade(edits, **rules):
        source = SOURCE
        for old, new in edits.items():
            assert source.count(old) == 1
            source = source.replace(old, new)

        ruled = with_rules(problem, **rules)
        return grader.grade(ruled, source, seed="feedback", author="feedback", lessons=False)

    return grade


@pytest.fixture(scope="session")
def timing_grader(grader, tmp_path_factory):
    """One that runs and times the benchmark. With no GPU its times are the host's, so keep that small."""
    if grader.device.kind == "gpu":
        return grader

    device, timing = VirtualGpu(), copy.copy(grader)
    device.timer = HostTimer()
    device.turn = partial(GpuTurn, "host", tmp_path_factory.mktemp("turns"))
    timing._machine = dataclasses.replace(grader._machine, device=device, baselines={})
    return timing


@pytest.fixture(scope="module", params=["virtual", pytest.param("card", marks=pytest.mark.gpu)])
def launch(request, tmp_path_factory):
    """Run one program of a Triton kernel on CPU tensors. On a card, none of the grader's code takes part."""
    with triton_in_process.launching(request.param, tmp_path_factory.mktemp("triton")) as launch:
        yield launch
