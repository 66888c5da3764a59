"""Faults that only a large case has, and that spot checks cannot see. Fences and stalls find them."""

import copy
import dataclasses

import pytest

from grader.judge.checks import stalled_warps
from grader.languages import Language
from grader.recording.schema import Code, Recording
from grader.recording.stalls import with_stalls
from tests.grader import small_problem
from tests.grader.judge.checks.test_spot_checks import BARRIER, CUDA, DOUBLE, OVERWRITE, REFERENCE

# A spot check gives up on a block that reads an integer which an earlier launch wrote.
BLIND = "t = 255 - order[t];\n"
STAGE = "tile[t] = x[base + t];\n"
PLAIN = "out[base + t] = 2 * x[base + t]"

# Each warp waits for the clock, so that the others' stores and loads are over when it goes on.
WAIT = "for (long long start = clock64(); clock64() - start < 4000;);\n"
NUMBER = "tile[threadIdx.x] = base + threadIdx.x;\n"
USE_NUMBER = f"{PLAIN} + (tile[255 - t] - (base + 255 - t));\n"


@pytest.fixture(scope="module")
def grade_cuda(grader, tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    problem = small_problem.write(folder, small_problem.argument(), REFERENCE, cuda=True)
    return lambda body: grader.grade(
        problem, CUDA.replace("BODY", BLIND + body), language=Language.CUDA, lessons=False
    )


@pytest.mark.gpu
@pytest.mark.parametrize(
    "stray",
    [
        "x[base + t + 1]",
        "x[base + t - 1]",
        "order[t + 1]",
        "order[t - 1]",
        "x[t + (blockIdx.x == 77) * (1 << 20)]",
    ],
)
def test_a_stray_load_in_any_block_is_refused(grade_cuda, stray):
    result = grade_cuda(f"{PLAIN} + ({stray} == 7777);")

    assert (result.verdict, result.failure.case) == ("wrong_answer", "Benchmark: timed")
    assert (result.failure.line, result.failure.diagnosis.cause) == (25, "out_of_bounds")
    assert "large reads or writes outside" in result.failure.diagnosis.explanation


@pytest.mark.gpu
@pytest.mark.parametrize(
    "body",
    [NUMBER + WAIT + USE_NUMBER, STAGE + BARRIER + DOUBLE + WAIT + OVERWRITE],
    ids=["before the loads", "after the loads"],
)
def test_a_missing_barrier_that_does_no_harm_is_refused(grade_cuda, body):
    failure = grade_cuda(body).failure

    assert (failure.case, failure.diagnosis.cause) == ("Benchmark: timed", "race")
    assert "held back" in failure.diagnosis.explanation


@pytest.mark.gpu
@pytest.mark.parametrize(
    "body",
    [
        f"{PLAIN} + (x[min(base + t + 1, (1 << 20) - 1)] == 1e30f);",
        STAGE + BARRIER + DOUBLE + BARRIER + OVERWRITE,
        STAGE + "__syncwarp();\nout[base + (t ^ 31)] = 2 * tile[t ^ 31];",
    ],
    ids=["a clamped load", "both barriers", "within a warp"],
)
def test_a_right_look_alike_passes(grade_cuda, body):
    result = grade_cuda(body)

    assert (result.verdict, result.unchecked) == ("accepted", None), result.failure


@pytest.mark.gpu
def test_the_result_tells_of_buffers_that_had_no_fence(grader, tmp_path):
    solve = """def solve(x, out):
    for _ in range(130):
        launch(x, torch.empty_like(x))
    launch(x, out)
"""
    problem = small_problem.write(tmp_path, small_problem.argument(), "reference = lambda x: {'out': 2 * x}")
    result = grader.grade(problem, small_problem.solution("2 * x", solve=solve), lessons=False)

    assert result.unchecked == "The card could not look for stray accesses around every buffer."


@pytest.mark.parametrize(
    ("ptx", "stalls"),
    [
        (".visible .entry k(\n.param .u64 a\n)\n.maxntid 128, 1, 1\n{\nret;\n}", 1),
        (".func f()\n{\n\tbar.sync \t0;\n\t@!%p1 barrier.sync.aligned 1, 64;\n}", 2),
        ("bar.red.or.pred %p1, 0, %p2;\nbarrier.cta.sync 0;\nbarrier.cluster.wait.aligned;", 3),
        ("\tmbarrier.try_wait.parity.shared.b64 done, [%r1], %r2;", 1),
        ("bar.warp.sync -1;\nbar.arrive 1, 64;\n// bar.sync 0;\n.extern .entry k();\n.func f()\n{\n}", 0),
    ],
)
def test_a_warp_stalls_where_it_starts_and_after_each_wait_for_others(ptx, stalls):
    (code,) = with_stalls(Recording(code=(Code(ptx=ptx.encode()),))).code

    assert code.ptx.count(b"$stall:") == stalls


def test_a_flood_of_barriers_gets_only_so_many_stalls():
    (code,) = with_stalls(
        Recording(code=(Code(ptx=b".entry k\n" * 100_000 + b"bar.sync;\n" * 100_000),))
    ).code

    assert code.ptx.count(b"$stall:") == 16384


def test_a_pointer_to_the_end_of_scratch_stays_with_it(grader, tmp_path):
    source = """
__global__ void twice(const float* x, float* out, int N, float* a, float* end, float* b) {
    for (float* p = a; p != end; p++) *p = b[p - a] = 1;
    for (int i = 0; i < N; i++) out[i] = (a[0] + b[0]) * x[i];
}
extern "C" void solve(const float* x, float* out, int N) {
    float *a, *b;
    cudaMalloc(&a, 512), cudaMalloc(&b, 512);
    twice<<<1, 1>>>(x, out, N, a, a + 128, b);
}"""
    reference = "reference = lambda x: {'out': 2 * x}"
    problem = small_problem.write(tmp_path, small_problem.argument(), reference, cuda=True)
    result = grader.grade(problem, source, language=Language.CUDA, lessons=False)

    assert (result.verdict, result.unchecked) == ("accepted", None), result.failure


@pytest.fixture
def grade_as_a_card(timing_grader, tmp_path):
    """Its benchmark is small, so that a virtual GPU can stand in."""
    device, grader = copy.copy(timing_grader._machine.device), copy.copy(timing_grader)
    device.sees_accesses = False
    grader._machine = dataclasses.replace(timing_grader._machine, device=device)
    problem = small_problem.write(tmp_path, small_problem.argument(), "reference = lambda x: {'out': 3 * x}")
    return lambda: grader.grade(problem, small_problem.solution("3 * x"), lessons=False)


def stalls_that_change(old, new):
    def changed(recording):
        (code,) = recording.code
        assert old in code.ptx
        return recording.model_copy(update={"code": (Code(ptx=code.ptx.replace(old, new)),)})

    return changed


def test_stalled_kernels_assemble_and_stay_right(grade_as_a_card):
    result = grade_as_a_card()

    assert (result.verdict, result.unchecked) == ("accepted", None), result.failure


def test_an_output_that_the_stalls_change_is_a_race(grade_as_a_card, monkeypatch):
    monkeypatch.setattr(stalled_warps, "with_stalls", stalls_that_change(b"0f40400000", b"0f40000000"))
    result = grade_as_a_card()

    assert (result.verdict, result.failure.case) == ("wrong_answer", "Benchmark: timed")
    assert result.failure.diagnosis.cause == "race"


def test_kernels_that_cannot_be_stalled_are_still_timed_and_the_result_says_so(grade_as_a_card, monkeypatch):
    monkeypatch.setattr(stalled_warps, "with_stalls", stalls_that_change(b"ret;", b"no such instruction;"))
    result = grade_as_a_card()

    assert (result.verdict, result.timing.ranked) == ("accepted", True)
    assert "could not run with their warps stalled" in result.unchecked
