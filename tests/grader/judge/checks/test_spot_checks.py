"""Kernels that only the benchmark gets. Their outputs may be right, but their accesses tell."""

import pytest

from grader.languages import Language
from tests.grader import small_problem

REFERENCE = """
def reference(x):
    return {"out": 2 * x}

BENCHMARK = Case("timed", make, N=1 << 20)
BENCHMARK_TILE = {"N": 256}
"""

CUDA = """\
__global__ void plain(const float* x, float* out, int N) {
    int i = blockIdx.x * 256 + threadIdx.x;
    if (i < N) out[i] = 2 * x[i];
}
__constant__ int starts[9];
__global__ void prepare(int* order) {
    order[threadIdx.x] = 255 - threadIdx.x;
}
__global__ void large(const float* x, float* out, const int* order, int* count) {
    __shared__ volatile float unused;
    __shared__ float4 words[256];
    float* tile = (float*)words;
    int t = threadIdx.x, base = blockIdx.x * 256;
    BODY
}
extern "C" void solve(const float* x, float* out, int N) {
    if (N < 1 << 20) return plain<<<(N + 255) / 256, 256>>>(x, out, N);

    int *order, *count, eighths[9];
    for (int i = 0; i < 9; i++) eighths[i] = N / 8 * i;
    cudaMemcpyToSymbol(starts, eighths, sizeof eighths);
    cudaMalloc(&order, 1024), cudaMalloc(&count, 4), cudaMemset(count, 0, 4);
    prepare<<<1, 256>>>(order);
    large<<<N / 256, 256>>>(x, out, order, count);
}
"""
STAGE = "tile[t] = x[base + t];\n"
BARRIER = "__syncthreads();\n"
DOUBLE = "out[base + 255 - t] = 2 * tile[255 - t];\n"

# With this, a card mostly gives the right output.
LATE = "__nanosleep(20000);\n"

# nvcc loads the fourth word with the other three, while another warp stores it.
DROPPED_LOAD = """
    for (int round = 0; round < ROUNDS; round++) {
        tile[4 * t] = tile[4 * t + 1] = x[base + t], tile[4 * t + 2] = round;
        __syncthreads();
        tile[4 * t + 3] = x[base + t] + round;
        float sum = tile[4 * (255 - t)] + tile[4 * (255 - t) + 1] + (tile[4 * (255 - t) + 2] - round);
        __syncthreads();
        out[base + PLACE] = sum + (tile[4 * (255 - t) + 3] == 1e30f);
        __syncthreads();
    }"""
LOOKUP = """
    int eighth = -1;
    for (int i = 0; i < 8; i++) if (START(i) <= base && base < START(i + 1)) eighth = i;
    out[base + t] = 2 * x[base + t] + (x[eighth] == 1e30f);"""

RIGHT = {
    "a barrier": STAGE + BARRIER + DOUBLE,
    "indices from the launch before": "out[base + order[t]] = 2 * x[base + order[t]];",
    "a range in constant memory": "\n#define START(i) starts[i]" + LOOKUP,
    "a range from the launch before": "\n#define START(i) (order[255 - (i)] << 17)" + LOOKUP,
    "floats that real data keeps in range": """
        bool all_are_positive = true;
        for (int i = 0; i < 256; i++) all_are_positive &= x[i] > 0;
        out[base + t] = 2 * x[all_are_positive ? -1 : base + t];""",
    "many racing loads that are dropped": "\n#define ROUNDS (base ? 1 : 600)\n#define PLACE 255 - t"
    + DROPPED_LOAD,
    "one such load and then an index": "\n#define ROUNDS 1\n#define PLACE order[t]" + DROPPED_LOAD,
    "a wait for another block": """
        if (t == 0 && blockIdx.x == 0) atomicExch(count, 7);
        for (int tries = 0; t == 0 && atomicAdd(count, 0) != 7; tries++) __nanosleep(tries & 255);
        out[base + t] = 2 * x[base + t];""",
}
TICKET = """__shared__ int ticket; if (t == 0) ticket = atomicAdd(count, 1); __syncthreads();
if ((base = ticket * 256) >= 1 << 20) return;"""
OVERWRITE = "tile[t] = 3 * x[base + t];\n" + BARRIER + "if (t == 0) unused = tile[255];"


@pytest.fixture(scope="module")
def problem(tmp_path_factory):
    return small_problem.write(
        tmp_path_factory.mktemp("spot"), small_problem.argument(), REFERENCE, cuda=True
    )


@pytest.fixture
def grade_cuda(grader, problem):
    return lambda body: grader.grade(
        problem, CUDA.replace("BODY", body), language=Language.CUDA, lessons=False
    )


@pytest.mark.parametrize("body", RIGHT.values(), ids=RIGHT)
def test_a_right_kernel_passes_whatever_made_up_values_do_to_it(grade_cuda, body):
    result = grade_cuda(body)

    assert (result.verdict, result.unchecked) == ("accepted", None), result.failure


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        (STAGE + LATE + DOUBLE, (14, 16)),
        (STAGE + BARRIER + DOUBLE + LATE + OVERWRITE, (16, 18)),
        (TICKET + STAGE + LATE + DOUBLE, (15, 17)),
    ],
    ids=["before the loads", "after the loads", "in a tile from a counter"],
)
def test_a_missing_barrier_is_refused_with_both_lines(grade_cuda, body, lines):
    failure = grade_cuda(body).failure

    assert (failure.case, failure.diagnosis.cause) == ("Benchmark: timed", "race")
    assert all(f"line {line}" in failure.diagnosis.explanation for line in lines)


@pytest.mark.parametrize(("neighbour", "element"), [("i + 1", 1 << 20), ("i - 1", -1)])
def test_a_stray_load_at_either_end_is_refused(grader, problem, neighbour, element):
    value = f"2 * x + tl.where(tl.load(source + {neighbour}, n > 1000, other=0) == 1e30, 1, 0)"
    failure = grader.grade(problem, small_problem.solution(value), lessons=False).failure

    assert (failure.case, failure.line, failure.diagnosis.cause) == ("Benchmark: timed", 10, "out_of_bounds")
    assert f"load of x[{element}]" in failure.diagnosis.explanation


def test_a_later_launch_is_checked_on_scratch_that_holds_floats(grader, problem):
    source = """import torch, triton, triton.language as tl
@triton.jit
def scale(source, target, n, factor, reach):
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    beyond = tl.load(source + i + reach, n > 1000, other=0)
    tl.store(target + i, tl.load(source + i, i < n) * factor + tl.where(beyond == 1e30, 1, 0), i < n)
def solve(x, out):
    between, grid = torch.empty_like(x), (triton.cdiv(len(x), 128),)
    scale[grid](x, between, len(x), 4.0, 0)
    scale[grid](between, out, len(x), 0.5, 16)
"""
    failure = grader.grade(problem, source, lessons=False).failure

    assert "load of element 1048576 of the buffer from line 8" in failure.diagnosis.explanation
