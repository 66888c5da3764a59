"""What a learner is shown, from source in either language. The findings themselves are tested on PTX."""

import pytest

from grader.languages import Language
from grader.problems import load_problem
from grader.results import Mode
from grader.toolchains.registry import TOOLCHAINS
from tests.conftest import lacking

STORE = "    tl.store(out + i, helper(total), mask)"

CUDA = """\
#include <cassert>
#include <cstdio>

__global__ void negate(const float* x, float* out, int N) {
    __shared__ float tile[128];
    tile[threadIdx.x] = threadIdx.x < N ? x[threadIdx.x] : 0;
    if (threadIdx.x == 1) printf("%s[%02d] = %.2f of %lld\\n", "x", threadIdx.x, x[1], (long long)N << 32);
    BARRIER
    const int i = 127 - threadIdx.x;
    assert(CLAIM);
    if (i < N) out[i] = -tile[i];
}

extern "C" void solve(const float* x, float* out, int N) { negate<<<1, 128>>>(x, out, N); }
"""


@pytest.fixture
def grade_cuda(grader):
    toolchain = TOOLCHAINS[Language.CUDA]
    if missing := toolchain.missing():
        lacking(missing)

    def grade(barrier, claim):
        source = CUDA.replace("BARRIER", barrier).replace("CLAIM", claim)
        return grader.grade(load_problem(toolchain.self_test), source, Mode.RUN)

    return grade


def test_printf_is_shown_once_and_a_race_in_shared_memory_names_the_array(grade_cuda):
    result = grade_cuda(barrier="", claim="N > 0")

    assert result.cases[0].printed == "x[01] = -2.00 of 8589934592\n"
    assert (result.verdict, result.failure.diagnosis.cause) == ("wrong_answer", "race")
    assert "of the shared array tile races with line" in result.failure.diagnosis.explanation
    assert result.failure.line in (6, 11)


def test_a_failed_assert_names_its_line_and_thread(grade_cuda):
    result = grade_cuda(barrier="__syncthreads();", claim="i != 27")

    assert (result.verdict, result.failure.line) == ("runtime_error", 10)
    assert result.failure.diagnosis.explanation == (
        "line 10, block (0,0,0), thread 100: the assertion failed: i != 27"
    )


def test_device_print_is_shown_and_device_assert_names_its_line(grade):
    checks = '    tl.device_print("n", n)\n    tl.device_assert(i != 40, "not forty")\n'
    result = grade({STORE: checks + STORE, "n, 32)\n": "n, 32, num_warps=1, debug=True)\n"})

    assert result.cases[0].printed == "pid (0, 0, 0) idx () n: 8\n" * 32
    assert (result.verdict, result.failure.line) == ("runtime_error", 15)
    assert result.failure.diagnosis.explanation == (
        "line 15, block (1,0,0), thread 8: the assertion failed: not forty"
    )


def test_a_program_that_reads_back_what_it_stored_needs_a_barrier(grade):
    def through_scratch(barrier):
        exchange = f"    tl.store(t + i, total)\n    {barrier}\n    total = tl.load(t + (255 - i)).flip(0)\n"
        launch = "add[(1,)](x, y, out, n, torch.empty(256, device='cuda'), 256)"
        edits = {"n, BLOCK:": "n, t, BLOCK:", "add[(triton.cdiv(n, 32),)](x, y, out, n, 32)": launch}
        return grade({STORE: exchange + STORE} | edits)

    failure = through_scratch("pass").failure

    assert through_scratch("tl.debug_barrier()").verdict == "accepted"
    assert (failure.line, failure.diagnosis.cause) == (16, "race")
    assert (
        "of the buffer from line 21 races with line 14, which writes it in warp"
        in failure.diagnosis.explanation
    )


def test_an_index_that_is_read_back_too_early_is_a_race_and_no_stray(grade):
    exchange = "    tl.store(t + i, i)\n    i = 255 - tl.load(t + (255 - i))\n"
    launch = "add[(1,)](x, y, out, n, torch.empty(256, dtype=torch.int32, device='cuda'), 256)"
    edits = {"n, BLOCK:": "n, t, BLOCK:", "add[(triton.cdiv(n, 32),)](x, y, out, n, 32)": launch}
    diagnosis = grade({"    total =": exchange + "    total ="} | edits).failure.diagnosis

    assert diagnosis.cause == "race"
    assert "goes into an address, at line 15, block (0,0,0): load of x[256]" in diagnosis.explanation


def test_an_instruction_that_the_virtual_gpu_lacks_is_named_with_its_line(grade, grader):
    counter = '    tl.inline_asm_elementwise("mov.u32 $0, %pm0;", "=r", [], tl.int32, False, 1)\n'
    result = grade({STORE: counter + STORE})

    if grader.device.kind == "gpu":
        assert result.verdict == "accepted"
    else:
        assert (result.verdict, result.failure.line) == ("internal_error", 14)
        assert result.failure.unsupported
    assert "The virtual GPU cannot run mov.u32 of %pm0." in result.summary
