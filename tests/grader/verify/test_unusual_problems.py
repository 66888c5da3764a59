import pytest

from grader.judge.cases.reference import load_reference
from grader.verify.examples import check_examples
from grader.verify.reference import check_cases
from tests.grader.small_problem import argument, write

TWICE = "def reference(x): return {'out': x.double() * 2}\n"
SAME = "def reference(x): return {'out': x}\n"
SLICED = "CASES = [Case('sliced', lambda draw: {'x': draw.normal(9)[::2]})]\nVALUE_KINDS = {}"
NEGATIVE = """
def reference(x): return {'out': x.relu()}
CASES = {'negative': [Case('n', lambda draw: {'x': -draw.uniform(9)})], 'any': CASES}
VALUE_KINDS = {}
"""
ROOT = "def reference(x): return {'out': x.double().sqrt()}"


def said(problem):
    reference = load_reference(problem)
    findings = (*check_examples(problem, reference), *check_cases(problem, reference))
    return [
        ("warning" if each.ok else "fault", each.detail) for each in findings if each.warning or not each.ok
    ]


@pytest.mark.parametrize(
    ("reference", "options"),
    [
        (TWICE + "CASES.append(Case('empty', make, N=0))", {}),
        (ROOT, {"example": 'outputs = { out = [2, "nan"] }'}),
    ],
)
def test_nothing_is_found(tmp_path, reference, options):
    assert said(write(tmp_path, argument(), reference, **options)) == []


@pytest.mark.parametrize(
    ("output", "reference", "options", "kind", "words"),
    [
        (argument(), SAME, {}, "fault", "accepts a copy of x"),
        (
            argument(dtype="bfloat16", more=", exact = true"),
            SAME.replace("x}", "x.bfloat16()}"),
            {},
            "warning",
            "the task is to convert",
        ),
        (argument(), SAME + SLICED, {"x": ", strided = true"}, "warning", "follow its strides"),
        (argument(), NEGATIVE, {"tables": "[groups]\nnegative = 1\nany = 1"}, "warning", "group 'negative'"),
        (argument(), TWICE, {"tables": "int8 = { atol = 1, rtol = 0 }"}, "warning", "int8 has no effect"),
        (
            '{ name = "n", role = "scalar", type = "int" }, ' + argument(),
            TWICE.replace("(x)", "(x, n)")
            + "CASES = [Case('c', lambda draw: {**make(draw, 9), 'n': 2**31})]\nVALUE_KINDS = {}",
            {"inputs": ", n = 1", "cuda": True},
            "fault",
            "does not fit a CUDA solve's int",
        ),
        (argument(), TWICE + "def check(x, out): pass", {}, "fault", "check raises TypeError"),
        (argument(), ROOT, {"example": 'outputs = { out = ["nan", "nan"] }'}, "fault", "the reference gives"),
        (argument(dtype="int8"), SAME.replace("x}", "Within(x.long(), 1)}"), {}, "fault", "Within cannot"),
    ],
)
def test_it_is_found(tmp_path, output, reference, options, kind, words):
    found = said(write(tmp_path, output, reference, **options))

    assert found and all(each == kind and words in detail for each, detail in found)
