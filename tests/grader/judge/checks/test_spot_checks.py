"""Kernels that only the benchmark gets. Their outputs are right, so only their accesses can tell."""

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
__device__ int order[256];
__device__ float greatest;
__global__ void prepare() {
    order[threadIdx.x] = 255 - threadIdx.x;
    greatest = 255;
}
__global__ void large(const float* x, float* out, int N) {
    __shared__ volatile float unused;
    __shared__ float tile[256];
    int t = threadIdx.x, base = blockIdx.x * 256;
    BODY
}
extern "C" void solve(const float* x, float* out, int N) {
    if (N < 1 << 20) return plain<<<(N + 255) / 256, 256>>>(x, out, N);
    prepare<<<1, 256>>>();
    large<<<N / 256, 256>>>(x, out, N);
}
"""
STAGE = "tile[t] = x[base + t];\n"
BARRIER = "__syncthreads();\n"
DOUBLE = "out[base + 255 - t] = 2 * tile[255 - t];\n"

# It is slow enough that a card gives the right output.
LATE = "__nanosleep(20000);\n"

RIGHT = {
    "a barrier": STAGE + BARRIER + DOUBLE,
    "indices from the launch before": "out[base + order[t]] = 2 * x[base + order[t]];",
    "indices that are kept in range": """
        tile[t] = x[base + t];
        __syncthreads();
        tile[order[t] & 255] *= 2;
        __syncthreads();
        out[base + t] = tile[t];""",
    "one thread that real data picks": """
        if (order[t] != 0 ? greatest != 255 : true) tile[0] = t;
        __syncthreads();
        out[base + t] = x[base + t] * (tile[0] - 253);""",
    "a racing load that is dropped": """
        float seen;
        int other = __cvta_generic_to_shared(tile + 255 - t);
        tile[t] = x[base + t];
        asm volatile("ld.shared.f32 %0, [%1];" : "=f"(seen) : "r"(other) : "memory");
        out[base + t] = 2 * tile[t];""",
    "a wait for another block": """
        if (t == 0 && blockIdx.x == 0) atomicExch(order, 7);
        while (t == 0 && atomicAdd(order, 0) != 7) {}
        out[base + t] = 2 * x[base + t];""",
    "a loop that real data ends": """
        float sum = 0;
        for (float count = 0; count != 255 - greatest; count -= 1) sum += x[base + t];
        out[base + t] = 2 * x[base + t] + sum;""",
}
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
        (STAGE + LATE + DOUBLE, (15, 17)),
        (STAGE + BARRIER + DOUBLE + LATE + OVERWRITE, (17, 19)),
    ],
    ids=["before the loads", "after the loads"],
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
