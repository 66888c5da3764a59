"""A `__device__` array is scratch like any other."""

import dataclasses

import pytest

from tests.grader.toolchains.cuda_cpp.conftest import SOURCE

ARRAY = SOURCE.replace("__global__", "static __device__ float kept[4096];\n__global__")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("cudaMemcpy(weights + 1, x, 4, cudaMemcpyDeviceToDevice);", "Use cudaMemcpyToSymbol."),
        pytest.param(
            "cudaMemcpy(out, weights, 4, cudaMemcpyDeviceToDevice);",
            "Use cudaMemcpyFromSymbol.",
            marks=pytest.mark.sweep,
        ),
        pytest.param("negate<<<1, 1>>>(weights, out, 1);", "Name it in the kernel", marks=pytest.mark.sweep),
    ],
    ids=["target", "source", "argument"],
)
def test_a_variables_name_is_no_address_for_the_host(run, call, words):
    result = run({"#include <stdexcept>": "__constant__ float weights[4];", "// before": call})

    assert (result.verdict, result.failure.line) == ("runtime_error", 9)
    assert "variable weights, whose name" in result.failure.message
    assert words in result.failure.message


def test_an_array_counts_as_scratch(grader, problem):
    rules = problem.spec.rules.model_copy(update={"max_scratch_bytes": "8192"})
    problem = dataclasses.replace(problem, spec=problem.spec.model_copy(update={"rules": rules}))
    failure = grader.grade(problem, ARRAY.replace("out[i] = -x[i]", "out[i] = kept[i] = -x[i]")).failure

    assert failure.rule == "max_scratch_bytes"
    assert "use 16384 bytes" in failure.message


def test_every_replay_finds_an_array_as_it_was_loaded(timing_grader, problem):
    # The runner's few calls stay below 10. The many timed replays do only if each starts afresh.
    counting = ARRAY.replace("out[i] = -x[i]", "out[i] = ++kept[i] < 10 ? -x[i] : 0")
    result = timing_grader.grade(problem, counting)

    assert result.verdict == "accepted", result.failure
    assert result.timing.replays > 10
