"""Outputs that look like the poison, are empty or constant, or have a tolerance of their own."""

import pytest

from grader.results import Mode, Verdict
from tests.grader.small_problem import argument, solution, write

DIRECT = "def solve(x, out):\n    launch(x, out)\n"
COPIED = "def solve(x, out):\n    part = torch.empty_like(out)\n    launch(x, part)\n    out.copy_(part)\n"
COPIED_TWICE = COPIED.replace("copy_(part)", "copy_(part.clone())")
LIKE_POISON = {
    "bool": ("x > 0", "x > 0"),
    "int32": ("torch.where(x > 0, -1, 7)", "tl.where(x > 0, -1, 7)"),
    "float32": ("(-x.double()).sqrt()", "tl.sqrt(-x)"),
}


def computing(values):
    return f"def reference(x): return {{'out': {values}}}\n"


@pytest.fixture
def grade(grader):
    return lambda problem, source, **options: grader.grade(problem, source, lessons=False, **options)


@pytest.mark.parametrize("solve", [DIRECT, COPIED, COPIED_TWICE], ids=["direct", "copied", "copied twice"])
@pytest.mark.parametrize("dtype", LIKE_POISON)
def test_an_element_must_be_written_even_if_the_poison_would_be_right(grade, tmp_path, dtype, solve):
    right, value = LIKE_POISON[dtype]
    problem = write(tmp_path, argument(dtype=dtype), computing(right))

    assert grade(problem, solution(value, solve=solve), mode=Mode.RUN).verdict is Verdict.ACCEPTED
    assert grade(problem, solution(value, "x <= 0", solve), mode=Mode.RUN).verdict is Verdict.WRONG_ANSWER


def test_an_unwritten_flag_may_not_be_taken_for_true(grade, tmp_path):
    solve = COPIED.replace("empty_like(out)", "empty_like(x, dtype=torch.int32)")
    solve = solve.replace("out.copy_(part)", "torch.ne(part, 0, out=out)")
    problem = write(tmp_path, argument(dtype="bool"), computing("x > 0"), '[rules]\noperators = "all"')

    failure = grade(problem, solution("0", "x <= 0", solve), mode=Mode.RUN).failure
    assert failure.diagnosis.cause == "unwritten_read"


def test_free_elements_may_be_copied_unwritten(grade, tmp_path):
    problem = write(tmp_path, argument(), computing("Free(x.double() * 2, x > 0)"))

    assert grade(problem, solution("x * 2", "x <= 0", COPIED_TWICE)).verdict is Verdict.ACCEPTED


@pytest.mark.parametrize("start", [0, 1])
def test_a_kernel_counts_although_some_values_leave_it_nothing_to_do(grade, tmp_path, start):
    problem = write(
        tmp_path, argument(dtype="int32", shape='["1"]'), computing(f"(x > 3).any()[None] ^ {start}")
    )
    solve = f"def solve(x, out):\n    out.fill_({start})\n    launch(x, out)\n"
    source = solution(1 - start, "x > 3", solve, at="0 * i")

    assert {grade(problem, source, seed=str(seed), author="flag").verdict for seed in range(4)} == {
        "accepted"
    }


def test_an_idle_kernel_beside_torch_does_not_count(grade, tmp_path):
    problem = write(tmp_path, argument(), computing("x.double().sin()"), '[rules]\noperators = "all"')
    solve = "def solve(x, out):\n    launch(x, torch.empty_like(x))\n    torch.sin(x, out=out)\n"

    assert grade(problem, solution("x", solve=solve)).failure.rule == "min_launches"


def test_empty_outputs_need_no_launch(grade, tmp_path):
    empty = "CASES = [Case('empty', make, N=0), CASES[0]]\n"
    problem = write(tmp_path, argument(), computing("x.double() * 2") + empty)

    assert grade(problem, solution("x * 2")).verdict is Verdict.ACCEPTED


@pytest.mark.parametrize(("value", "rule"), [("x", "min_launches"), ("tl.where(i < n, x * 2, 0)", None)])
def test_a_kernel_must_compute_one_of_several_outputs(grade, tmp_path, value, rule):
    factor = 1 if rule else 2
    reference = f"def reference(x): return {{'n': 1, 'a': {factor} * x.sin(), 'b': {factor} * x.cos()}}"
    problem = write(tmp_path, f"{argument('a')}, {argument('b')}", reference, '[rules]\noperators = "all"')
    source = f"""{solution("x", solve="")}
@triton.jit
def both(first, second, a, b, n):
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    x = tl.load(first + i, i < n)
    tl.store(a + i, {value}, i < n)
    x = tl.load(second + i, i < n)
    tl.store(b + i, {value}, i < n)

def solve(x, a, b):
    both[(triton.cdiv(len(x), 128),)](x.sin(), x.cos(), a, b, len(x))
"""
    result = grade(problem, source)
    assert (result.failure.rule if result.failure else None, result.score) == (rule, 0 if rule else 1)


@pytest.mark.parametrize(
    ("more", "addition"),
    [
        ("", "BENCHMARK_TILE = {'N': 128}\nVALUE_KINDS = {'others': make}"),
        (', checker = "same"', "def same(got, expected, x): return expected['out']"),
    ],
    ids=["sampled blocks", "checker"],
)
def test_the_references_own_tolerance_holds_everywhere(grade, tmp_path, more, addition):
    problem = write(tmp_path, argument(more=more), computing("Within(x.double() * 2, 0.01)") + addition)

    assert grade(problem, solution("x * 2 + 0.005")).verdict is Verdict.ACCEPTED
    assert grade(problem, solution("x * 2 + 0.02")).verdict is Verdict.WRONG_ANSWER


def test_a_bool_outputs_checker_may_give_its_right_values(grade, tmp_path):
    checker = "def positive(got, expected, x): return x > 0"
    problem = write(
        tmp_path, argument(dtype="bool", more=', checker = "positive"'), computing("x > 0") + checker
    )

    assert grade(problem, solution("x > 0"), mode=Mode.RUN).verdict is Verdict.ACCEPTED
    assert grade(problem, solution("x < 0"), mode=Mode.RUN).verdict is Verdict.WRONG_ANSWER


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        (computing("x") + "def check(x): assert len(x) > 1, 'x is too short'", "x is too short"),
        (computing("x") + "def check(x): require(len(x) > 1, 'x is too short')", "x is too short"),
        (computing("x * x[1]"), "It has no right answer: index 1 is out of bounds"),
    ],
)
def test_an_input_that_the_problem_cannot_take_is_refused(grade, tmp_path, reference, reason):
    problem = write(tmp_path, argument(), reference)
    result = grade(problem, solution("x"), mode=Mode.RUN, inputs={"x": [1]})

    assert (result.verdict, result.failure.argument) == (Verdict.RUNTIME_ERROR, "x")
    assert reason in result.failure.message
