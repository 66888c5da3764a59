"""Correct CUDA C++ in the manners in which learners write it."""

import copy
from pathlib import Path

import pytest

from grader.languages import Language
from grader.toolchains.registry import TOOLCHAINS

pytestmark = pytest.mark.sweep

SOLUTIONS = sorted(Path(__file__).parent.glob("solutions/*.cu"))
NAMES = {"templates_and_structs": ["negate<64>", "negate<32>"]}


@pytest.mark.parametrize("path", SOLUTIONS, ids=lambda path: path.stem)
def test_is_accepted_and_each_kernel_has_its_name_and_its_own_listing(timing_grader, problem, path):
    result = timing_grader.grade(problem, path.read_text())

    assert result.verdict == "accepted", result.failure
    kernels = [kernel for kernel in result.timing.kernels if kernel.ptx]
    assert [kernel.name for kernel in kernels] == NAMES.get(path.stem, ["negate"])
    assert all(kernel.ptx.count(".entry") == 1 and "st.global" in kernel.ptx for kernel in kernels)


def test_what_nvcc_brings_in_by_itself_needs_no_include(run):
    call = 'printf("%g", std::min(std::legendre(1, 0.5), std::numeric_limits<double>::max()));'

    result = run({"#include <stdexcept>": "", "// before": call})

    assert (result.verdict, result.cases[0].printed) == ("accepted", "0.5"), result.failure


def test_a_host_without_a_compiler_says_that_it_cannot_run_cuda(grader, problem, monkeypatch):
    monkeypatch.setattr(TOOLCHAINS[Language.CUDA], "missing", lambda: "g++")
    untried = copy.copy(grader)
    untried._language_checks = {Language.TRITON: grader.language_check(Language.TRITON)}

    result = untried.grade(problem, problem.starter)

    assert untried.languages == ("triton",)
    assert result.verdict == "internal_error"
    assert "cannot run CUDA C++" in result.summary
    assert "g++" in result.summary
