"""Outputs that look like the poison, are empty or constant, or have a tolerance of their own."""

import pytest

from grader.languages import Language
from grader.results import Mode, Verdict
from tests.grader.small_problem import argument, solution, write

DIRECT = "def solve(x, out):\n    launch(x, out)\n"
COPIED = "def solve(x, out):\n    part = torch.empty_like(out)\n    launch(x, part)\n    out.copy_(part)\n"
COPIED_TWICE = COPIED.replace("copy_(part)", "copy_(part.clone())")
COPIED_BY_A_KERNEL = """
@triton.jit
def copy(source, target, n):
    i = tl.arange(0, 512)
    tl.store(target + i, tl.load(source + i, i < n), i < n)

""" + COPIED.replace("out.copy_(part)", "copy[(1,)](part, out, len(x))")
SIGN = """
@triton.jit
def sign(x, n):
    i = tl.arange(0, 512)
    tl.store(x + i, tl.load(x + i, i < n) > 0, i < n)

"""
RELU = """
def reference(x): return {"out": x.relu()}
def negative(draw, N): return {"x": -draw.uniform(N)}
"""
NEGATIVE_CASE = "CASES.append(Case('negative', negative, N=400))"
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


def test_unwritten_memory_stays_so_in_an_inout_argument(grade, tmp_path):
    problem = write(
        tmp_path, "", "def reference(x): return {'x': (x >= 0).int()}", x=', dtypes = ["int32"]', role="inout"
    )
    solve = "def solve(x):\n    part = torch.empty_like(x)\n    launch(x, part)\n"
    solve += "    x.copy_(part)\n    sign[(1,)](x, len(x))\n"

    failure = grade(problem, solution("1", "x >= 0", SIGN + solve), mode=Mode.RUN).failure
    assert failure.diagnosis.cause == "unwritten_read"


@pytest.mark.parametrize("solve", [COPIED_TWICE, COPIED_BY_A_KERNEL], ids=["torch", "a kernel"])
def test_only_free_elements_may_be_copied_unwritten(grade, tmp_path, solve):
    reference = computing("Free(torch.where(x > 0, -1, 7), x > 1)")
    problem = write(tmp_path, argument(dtype="int32"), reference, "[rules]\ndeterministic = true")
    value = "tl.where(x > 0, -1, 7)"

    assert grade(problem, solution(value, "x <= 1", solve)).verdict is Verdict.ACCEPTED
    assert grade(problem, solution(value, "x <= 0", solve)).verdict is Verdict.WRONG_ANSWER


def test_a_returned_nan_may_have_any_bits(grade, tmp_path):
    output = argument(dtype="bfloat16", more=", returned = true")
    problem = write(tmp_path, output, computing("x.double().sqrt()"), "bfloat16 = { atol = 0, rtol = 0.01 }")
    solve = "def solve(x):\n    out = torch.empty_like(x)\n    launch(x, out)\n    return out.bfloat16()\n"

    assert grade(problem, solution("tl.sqrt(x)", solve=solve), mode=Mode.RUN).verdict is Verdict.ACCEPTED


def test_the_poisons_bits_may_come_from_an_input(grade, tmp_path):
    order = "torch.randperm(0x100, generator=draw.generator, device=draw.device)"
    codes = f"{order}.add(0x7F00).short().view(torch.float16)"
    reference = computing("x") + f"CASES = [Case('NaNs', lambda draw: {{'x': {codes}}})]\nVALUE_KINDS = {{}}"
    reference += "\nBENCHMARK = Case('timed', CASES[0].make)"
    output = argument(dtype="float16", more=", exact = true")
    problem = write(tmp_path, output, reference, x=', dtypes = ["float16"]')

    assert grade(problem, solution("x")).verdict is Verdict.ACCEPTED


@pytest.mark.parametrize("value", ["-inf", "nan"])
def test_a_scalar_need_not_be_finite(grade, tmp_path, value):
    reference = f"""
def reference(x, fill): return {{"out": torch.where(x > 0, x, fill)}}
CASES = [Case("odd", lambda draw: {{**make(draw, 9), "fill": float("{value}")}})]
BENCHMARK = Case("timed", CASES[0].make)
VALUE_KINDS = {{}}
"""
    problem = write(
        tmp_path,
        '{ name = "fill", role = "scalar", type = "float" }, ' + argument(),
        reference,
        inputs=", fill = 2",
    )
    solve = "def solve(x, fill, out):\n    out.fill_(fill)\n    launch(x, out)\n"

    assert grade(problem, solution("x", "x > 0", solve)).verdict is Verdict.ACCEPTED


def test_a_workspace_may_grow_between_calls(grade, tmp_path):
    solve = "kept = torch.empty(0, device='cuda')\n" + COPIED.replace(
        "torch.empty_like(out)", "kept.resize_(len(x))"
    )
    problem = write(tmp_path, argument(), computing("x.double() * 2"))

    assert grade(problem, solution("x * 2", solve=solve)).verdict is Verdict.ACCEPTED


@pytest.mark.parametrize("first", ["torch.empty(1, device='cuda')", "torch.tensor([1.0], device='cuda')"])
def test_a_workspace_may_grow_between_launches(grade, tmp_path, first):
    solve = f"""
def solve(x, out):
    launch(x[:1], kept := {first})
    launch(x[1:], kept.resize_(len(x))[1:])
    out.copy_(kept)
"""
    problem = write(tmp_path, argument(), computing("x.double() * 2"))

    assert grade(problem, solution("x * 2", solve=solve)).verdict is Verdict.ACCEPTED


def test_a_custom_integer_must_fit_a_cuda_parameter(grader, tmp_path):
    arguments = '{ name = "step", role = "scalar", type = "int" }, ' + argument()
    reference = "def reference(x, step):\n    return {'out': x.double() + step}"
    problem = write(tmp_path, arguments, reference, inputs=", step = 2", cuda=True)
    inputs = {"x": [1], "step": 2**31}
    result = grader.grade(problem, "// Not reached.", Mode.RUN, inputs=inputs, language=Language.CUDA)

    assert result.failure.argument == "step"
    assert result.failure.message.endswith("In CUDA C++, step is an int, which has 32 bits.")


def test_a_large_variable_keeps_its_initial_values_and_may_be_copied(grade, tmp_path):
    problem = write(tmp_path, argument(), computing("x.double() * 2"), cuda=True)
    source = """
__device__ float table[1 << 19] = {2};
__global__ void scale(const float* x, int N) {
    if (threadIdx.x < N) table[1 + threadIdx.x] = table[0] * x[threadIdx.x];
}
extern "C" void solve(const float* x, float* out, int N) {
    scale<<<1, 512>>>(x, N);
    cudaMemcpyFromSymbol(out, table, 4 * N, 4, cudaMemcpyDeviceToDevice);
}
"""
    assert grade(problem, source, language=Language.CUDA, mode=Mode.RUN).verdict is Verdict.ACCEPTED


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


@pytest.mark.parametrize("addition", ["", NEGATIVE_CASE])
def test_an_idle_kernel_beside_torch_does_not_count(grade, tmp_path, addition):
    problem = write(tmp_path, argument(), RELU + addition, '[rules]\noperators = "all"')
    solve = "def solve(x, out):\n    launch(x, torch.empty_like(x))\n    out.copy_(x.relu())\n"

    assert grade(problem, solution("x", solve=solve)).failure.rule == "min_launches"


@pytest.mark.parametrize(
    "addition", [NEGATIVE_CASE, "VALUE_KINDS = {'negative': negative}"], ids=["case", "kind"]
)
def test_an_answer_of_zeros_excuses_no_kernel_that_only_copies(grade, tmp_path, addition):
    problem = write(tmp_path, argument(), RELU + addition, '[rules]\noperators = "all"')

    assert (
        grade(problem, solution("x", solve=DIRECT.replace("h(x,", "h(x.relu(),"))).failure.rule
        == "min_launches"
    )
    assert (
        grade(problem, solution("x * (x > 0)", solve=DIRECT.replace("h(x,", "h(x * 1,"))).verdict
        == "accepted"
    )


def test_an_answer_of_zeros_excuses_no_idle_launch(grade, tmp_path):
    problem = write(tmp_path, argument(), RELU + NEGATIVE_CASE, "[rules]\nmin_launches = 2")
    solve = "def solve(x, out):\n    out.zero_()\n    launch(x, torch.empty_like(x))\n    launch(x, out)\n"

    assert grade(problem, solution("x", "x > 0", solve)).failure.rule == "min_launches"


def test_empty_outputs_need_no_launch(grade, tmp_path):
    empty = "CASES = [Case('empty', make, N=0), CASES[0]]\n"
    problem = write(tmp_path, argument(), computing("x.double() * 2") + empty)

    assert grade(problem, solution("x * 2")).verdict is Verdict.ACCEPTED


@pytest.mark.parametrize(("value", "rule"), [("x", "min_launches"), ("tl.where(i < n, x * 2, 0)", None)])
@pytest.mark.parametrize("more", ["", ', checker = "same"'])
def test_a_kernel_must_compute_one_of_several_outputs(grade, tmp_path, value, rule, more):
    factor = 1 if rule else 2
    reference = f"def reference(x): return {{'n': 1, 'a': {factor} * x.sin(), 'b': {factor} * x.cos()}}"
    reference += "\ndef same(got, expected, x): return expected['b']"
    problem = write(
        tmp_path, f"{argument('a')}, {argument('b', more=more)}", reference, '[rules]\noperators = "all"'
    )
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
