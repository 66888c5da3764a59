import json
import math
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_strategies

from grader.judge.cases.custom import argument_named_in
from grader.problems import Catalog
from grader.problems.custom_inputs import InputError, parse_inputs
from grader.problems.pasted import MAX_CHARACTERS, MAX_ELEMENTS
from grader.problems.spec import Spec
from grader.results import CaseStatus, Mode, Verdict

CATALOG = Catalog()
ATTENTION = CATALOG.get("sdpa-three-stage")
ATTENTION_INPUTS = {"Q": "[[0, 0]]", "K": "[[1, 1], [2, 2]]", "V": "tensor([[2., 4.],\n        [4., 8.]])"}

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def spec_with(*arguments, output_shape=("1",)):
    output = {"name": "out", "role": "out", "shape": output_shape, "exact": True}
    examples = [{"inputs": {}, "outputs": {}}]
    return Spec(format=1, title="Test", difficulty="easy", arguments=[*arguments, output], examples=examples)


def tensor(*shape, dtype="float32", name="x"):
    return {"name": name, "role": "in", "shape": shape, "dtypes": [dtype]}


def scalar(kind, *choices):
    return {"name": "x", "role": "scalar", "type": kind, "choices": choices}


MATRIX = tensor("M", "N")
FORMAT = scalar("str", "e4m3", "e5m2")


def parse(argument, value):
    return parse_inputs(spec_with(argument), {"x": value})["x"]


def refusal(spec, values):
    with pytest.raises(InputError) as caught:
        parse_inputs(spec, values)
    assert caught.value.argument in str(caught.value)
    return caught.value


@pytest.mark.parametrize(
    "value",
    [
        [[1, -2], [0.001, 4]],
        "[[1, -2], [0.001, 4]]",
        "((1., -2.), (1e-3, +4.0))",
        "[\r\n  [1, -2,],  # the first row\r\n  [.001, 4,],\r\n]",
        "\ufeff[[1,\u00a0−2], [1E−3, 4]];",
        "[[1, -2], [0.001, 4]],",
        "[1, -2], [0.001, 4]",
        "Q = [[1, -2], [0.001, 4]]",
        "Out[7]:\narray([[ 1.e+00, -2.e+00],\n       [ 1.e-03,  4.e+00]], dtype=float32)",
        "[[ 1.    -2.   ]\n [ 0.001  4.   ]]",
        "tensor([[1., -2.],\n [0.0010, 4.]], device='cuda:0', dtype=torch.float64, grad_fn=<AddBackward0>)",
        'x = torch.tensor([[1, -2], [1e-3, 4]], device=torch.device("cuda", 0))',
        "np.array([[1, -2], [1e-3, 4]], np.float32)",
        "[array([1., -2.]), [np.float64(0.001), tensor(4.)]]",
    ],
)
def test_each_way_to_write_a_matrix_gives_the_same_one(value):
    assert parse(MATRIX, value) == [[1, -2], [0.001, 4]]


@pytest.mark.parametrize(
    ("argument", "value", "expected"),
    [
        (tensor("N"), "1, 2", [1.0, 2.0]),
        (tensor("N"), "(1,)", [1.0]),
        (tensor("N"), "[-0, -0.0]", [-0.0, -0.0]),
        (tensor(), "tensor(3.)", 3.0),
        (tensor("N", dtype="int32"), "[1., 2e3, -0]", [1, 2000, 0]),
        (tensor("N", dtype="int64"), "[9223372036854775807]", [2**63 - 1]),
        (scalar("bool"), "True", True),
        (scalar("bool"), " silu = false ", False),
        (scalar("bool"), False, False),
        (scalar("int"), "−3", -3),
        (scalar("float"), 2, 2.0),
        (scalar("float"), "1e-5", 1e-5),
        (FORMAT, "e5m2", "e5m2"),
        (FORMAT, "fmt = 'e5m2'\n", "e5m2"),
        (FORMAT, "“e5m2”", "e5m2"),
        (scalar("str"), '"two words"', "two words"),
    ],
)
def test_a_value_gets_the_type_of_its_argument(argument, value, expected):
    assert repr(parse(argument, value)) == repr(expected)


@pytest.mark.parametrize(
    ("argument", "value", "message"),
    [
        (MATRIX, "[[1, 2], [3]]", "x is ragged: x[0] has length 2, but x[1] has length 1."),
        (MATRIX, [[1, 2], 3], "x is ragged: x[0] has length 2, but x[1] is 3."),
        (MATRIX, [[1, [2]]], "x[0][1] must be a number, but it is a list."),
        (MATRIX, "[1, 2]", "the shape [M, N], written like [[1, 2]], but it has the shape [2]"),
        (MATRIX, "[[[1]]]", "nested deeper"),
        (MATRIX, 5, "but it is 5"),
        (MATRIX, {"data": []}, "but it is an object"),
        (MATRIX, " \n", "x is empty"),
        (MATRIX, "[[]]", "x[0] is empty"),
        (MATRIX, "tensor([], size=(0, 3))", "x is empty"),
        (MATRIX, None, "x is missing"),
        (MATRIX, repr(torch.zeros(50, 50)), 'left out with "..."'),
        (MATRIX, str(np.zeros((50, 50))), 'left out with "..."'),
        (MATRIX, "[[1, 2, …]]", 'left out with "..."'),
        (MATRIX, "[[1, 2]", "ends before all its brackets are closed"),
        (MATRIX, "tensor([[1]], device='cpu'", "ends before all its brackets are closed"),
        (MATRIX, "[[1, 2]]]", "unmatched ']', at line 1, column 9"),
        (MATRIX, "x = [[1, 2],\n     [3, four]]", "'four' where a number or a bracket should be, at line 2"),
        (MATRIX, "[[1,5 2,5]]", "mixes commas and spaces"),
        (MATRIX, "[[1,000]]", "'000'"),
        (MATRIX, "[[1-2]]", "'1-2'"),
        (MATRIX, "[[1 - 2]]", "'-'"),
        (MATRIX, "[[1,, 2]]", "','"),
        (MATRIX, "np.array([1, 2], [3, 4])", "needs one more pair of square brackets"),
        (MATRIX, "np.array([[1, 2]]).T", "'.T'"),
        (MATRIX, "[[1, 2]] * 2", "'*'"),
        (MATRIX, "torch.randn(2, 2)", "'torch.randn'"),
        (MATRIX, "[[True]]", "must be a number"),
        (MATRIX, [["1"]], "must be a number"),
        (MATRIX, "[[1, nan]]", "x[0][1] must be finite"),
        (MATRIX, "[[-Infinity]]", "must be finite"),
        (MATRIX, [[math.inf]], "must be finite"),
        (MATRIX, "[[1e39]]", "to fit float32"),
        (MATRIX, [[10**400]], "to fit float32"),
        (tensor("N", dtype="float16"), "[70000]", "within ±65504 to fit float16"),
        (tensor("N", dtype="int32"), "[0, 1.5]", "x[1] must be a whole number"),
        (tensor("N", dtype="uint8"), "[-1]", "between 0 and 255"),
        (tensor("N", dtype="int64"), "[9007199254740993.0]", "plain integer"),
        (scalar("bool"), "1", "true or false"),
        (scalar("int"), "2.5", "a whole number"),
        (scalar("float"), "0,5", "must be a number"),
        (FORMAT, "e9m9", "one of e4m3, e5m2, but it is 'e9m9'"),
        (FORMAT, 4, "one of e4m3, e5m2"),
        (scalar("str"), "a\ud800", "printable"),
    ],
    ids=lambda value: ascii(value)[:30] if isinstance(value, str) else "",
)
def test_a_refusal_says_what_is_wrong(argument, value, message):
    error = refusal(spec_with(argument), {"x": value})

    assert error.argument == "x"
    assert message in str(error)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (" " * (MAX_CHARACTERS + 1), "characters"),
        ("[" * 100_000, "brackets deep"),
        ("tensor(" * 10_000, "brackets deep"),
        ("[]" * 100_000, "brackets and commas"),
        (f"[[{'9' * 10_000}]]", "where a number"),
        (str([[0] * (MAX_ELEMENTS + 1)]), "4,096 elements"),
        ([[0] * 65] * 64, "4,096 elements"),
    ],
    ids=["length", "brackets", "calls", "tokens", "digits", "elements as text", "elements as JSON"],
)
def test_input_past_a_limit_is_refused(value, message):
    assert message in str(refusal(spec_with(MATRIX), {"x": value}))


def test_the_largest_array_fits_however_it_is_laid_out():
    column = [[[[-1.2345678901234567e-30]] for _ in range(MAX_ELEMENTS)]]

    assert parse(tensor("A", "B", "C", "D"), json.dumps(column, indent=1)) == column


@pytest.mark.parametrize(
    "dtype", ["float64", "float32", "bfloat16", "float16", "float8_e5m2", "float8_e4m3fn"]
)
def test_a_float_may_be_as_large_as_its_dtype_and_no_larger(dtype):
    largest = torch.finfo(getattr(torch, dtype)).max

    assert parse(tensor("N", dtype=dtype), [-largest]) == [-largest]
    assert refusal(spec_with(tensor("N", dtype=dtype)), {"x": [largest * 1.001]}).argument == "x"


@pytest.mark.parametrize(
    ("values", "argument", "message"),
    [
        (
            ATTENTION_INPUTS | {"V": "[[1, 2]]"},
            "V",
            "[N, D] = [2, 2], and has [1, 2]. It must agree with Q and K.",
        ),
        (
            ATTENTION_INPUTS | {"out": "[[1, 2]]"},
            "out",
            "not an input of this problem. The inputs are Q, K, V.",
        ),
        ({"Q": "[[1]]", "V": "[[1]]"}, "K", "K is missing"),
    ],
)
def test_the_arguments_must_fit_the_signature_and_each_other(values, argument, message):
    error = refusal(ATTENTION.spec, values)

    assert error.argument == argument
    assert message in str(error)


@pytest.mark.parametrize(
    ("output_shape", "message"),
    [
        (["N", "N"], "the output out has more than the limit of 4,096 elements"),
        (["N // 128"], "the output out is empty"),
        (["N // (N - 65)"], "is not a valid size"),
    ],
)
def test_small_inputs_cannot_ask_for_an_output_that_cannot_be_shown(output_shape, message):
    error = refusal(spec_with(tensor("N"), output_shape=output_shape), {"x": [1] * 65})

    assert error.argument == "x"
    assert message in str(error)


@pytest.mark.parametrize("problem", CATALOG.problems(), ids=lambda problem: problem.slug)
def test_every_example_is_a_valid_input_as_json_and_as_text(problem):
    for example in problem.spec.examples:
        for write in (lambda value: value, json.dumps, repr):
            written = {name: write(value) for name, value in example.inputs.items()}
            assert parse_inputs(problem.spec, written) == example.inputs


FRAGMENTS = [*"[](),=.-+e#;'\" \n019", "...", "tensor(", "dtype=", "nan", "1e999", "True", "e4m3", "\ud800"]
pasted_text = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join) | st.text(max_size=12)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | pasted_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=1),
    max_leaves=6,
)


@seeded
@given(json_values | json_values.map(repr) | pasted_text)
def test_any_value_is_refused_by_name_or_parses_to_something_stable(value):
    scalars = [scalar(kind) for kind in ("bool", "int", "float", "str")]
    for argument in (MATRIX, tensor("N", dtype="int8"), FORMAT, *scalars):
        try:
            parsed = parse(argument, value)
        except InputError as error:
            assert error.argument == "x"
            assert str(error).encode().startswith(b"x")
        else:
            assert parse(argument, json.loads(json.dumps(parsed, allow_nan=False))) == parsed


@seeded
@given(
    numpy_strategies.arrays(
        st.sampled_from([np.float32, np.float64, np.int32, np.uint8]),
        numpy_strategies.array_shapes(min_dims=0, max_dims=4, max_side=4),
        elements={"allow_nan": False, "allow_infinity": False},
    ).filter(lambda array: np.abs(array.astype(np.float64)).max() < 1e300)
)
def test_what_torch_and_numpy_print_is_read_back(array):
    argument = tensor(*"ABCD"[: array.ndim], dtype=array.dtype.name)

    for text in (repr(array), str(array), repr(torch.from_numpy(array)), repr(array.tolist())):
        # torch prints four decimals.
        np.testing.assert_allclose(np.array(parse(argument, text)), array, rtol=1e-4, atol=1e-4, strict=False)
        assert np.shape(parse(argument, text)) == array.shape


def test_parsing_loads_neither_torch_nor_numpy():
    script = "import sys, grader.problems.custom_inputs; print({'torch', 'numpy'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def run(grader, problem, sample, values):
    source = next(each.source for each in problem.samples() if each.path.match(sample))
    return grader.grade(problem, source, mode=Mode.RUN, inputs=parse_inputs(problem.spec, values))


def test_a_run_has_the_input_as_its_only_case(grader):
    result = run(grader, ATTENTION, "accepted/model.py", ATTENTION_INPUTS)

    assert result.verdict is Verdict.ACCEPTED
    assert result.summary.startswith("Passed your input")
    (case,) = result.cases
    assert (case.name, case.kind, case.status) == ("Your input", "custom", CaseStatus.PASSED)
    assert case.outputs[0].got == case.outputs[0].expected == [[3, 6]]


def test_a_wrong_solution_is_shown_beside_the_right_answer(grader):
    result = run(grader, ATTENTION, "wrong_answer/no_scale.py", ATTENTION_INPUTS | {"Q": "[[1, 0]]"})

    assert (result.verdict, result.failure.case) == (Verdict.WRONG_ANSWER, "Your input")
    (output,) = result.cases[0].outputs
    assert output.got[0][0] == pytest.approx(2 + 2 / (1 + math.exp(-1)), rel=1e-2)
    assert output.expected[0][0] == pytest.approx(2 + 2 / (1 + math.exp(-(0.5**0.5))))


def test_indices_scalars_and_state_reach_the_solution(grader):
    values = {"x": "[[5]]", "weight": "[[1, 2]]", "bias": "[0.5]", "state": "[[[3]], [[0]]]"}
    values |= {"load_idx": "[0]", "store_idx": "tensor([1], dtype=torch.int32)", "silu": "False"}

    result = run(grader, CATALOG.get("conv1d-update"), "accepted/model.py", values)

    assert result.verdict is Verdict.ACCEPTED
    outputs = {output.argument: output.got for output in result.cases[0].outputs}
    assert outputs == {"state": [[[3]], [[5]]], "out": [[13.5]]}


def test_an_input_outside_the_constraints_does_not_blame_the_code(grader):
    result = run(grader, ATTENTION, "accepted/model.py", dict.fromkeys("QKV", str([[1] * 65])))

    assert (result.verdict, result.failure.argument) == (Verdict.RUNTIME_ERROR, "Q")
    assert result.failure.message.startswith(
        "The input, not your code, is outside the problem's constraints."
    )
    assert "D must be between 1 and 64" in result.failure.message


def test_attention_runs_with_three_features(grader):
    result = run(grader, ATTENTION, "accepted/model.py", dict.fromkeys("QKV", "[[1, 2, 3], [0, 1, 0]]"))

    assert result.verdict is Verdict.ACCEPTED


@pytest.mark.parametrize(
    ("slug", "message", "argument"),
    [
        ("rope", "The values of cos and sin must be between -1 and 1.", "cos"),
        ("conv1d-update", "W must be between 1 and 5, but it is 6.", "weight"),
        ("mxfp-matmul", "Every scale must be between 87 and 167.", "a_scales"),
        ("vector-add", "No.", "x"),
    ],
)
def test_a_refusal_goes_to_the_field_that_it_names(slug, message, argument):
    assert argument_named_in(message, CATALOG.get(slug).spec) == argument


def test_the_judge_checks_inputs_that_its_caller_did_not(grader):
    inputs = dict.fromkeys("QKV", [[0] * 64] * 65)

    result = grader.grade(ATTENTION, ATTENTION.starter, mode=Mode.RUN, inputs=inputs)

    assert result.verdict is Verdict.RUNTIME_ERROR
    assert "Q has more than the limit of 4,096 elements" in result.failure.message


def test_inputs_cannot_be_submitted(grader):
    with pytest.raises(ValueError, match="not submitted"):
        grader.grade(ATTENTION, ATTENTION.starter, inputs=parse_inputs(ATTENTION.spec, ATTENTION_INPUTS))
