"""Sizes, tolerances, helper modules, CUDA signatures and edits, on the small problems beside this file."""

import re
import shutil
from pathlib import Path

import pytest
import torch

from grader.authoring import Draw
from grader.judge.cases.arguments import bind
from grader.judge.cases.reference import load_reference
from grader.languages import Language
from grader.problems import Catalog, ProblemError, load_problem
from grader.problems.custom_inputs import InputError, parse_inputs
from grader.problems.mistakes import Mistake
from grader.problems.samples import EditFault, edits_in
from grader.problems.sizes import ShapeError, bind_sizes
from grader.results import Mode
from grader.verify import verify
from grader.verify.reference import check_cases

HERE = Path(__file__).parent


@pytest.fixture
def edited(tmp_path):
    def edited(slug, file="problem.toml", old="", new=""):
        if not (folder := tmp_path / slug).exists():
            shutil.copytree(HERE / slug, folder)
        text = (folder / file).read_text()
        assert old in text
        (folder / file).write_text(text.replace(old, new, 1))
        return folder

    return edited


@pytest.mark.parametrize("slug", ["first-k", "spmv", "compact", "views"])
def test_the_problem_verifies(grader, slug):
    problem = load_problem(HERE / slug)
    findings = list(verify(grader, problem, seeds=1))

    assert [each for each in findings if each.warning or not each.ok] == []
    assert sum(each.subject.startswith("solutions/") for each in findings) == len(problem.samples()) > 1


def test_a_custom_input_takes_bools_and_a_size_from_a_scalar(grader):
    problem = load_problem(HERE / "first-k")
    inputs = {"x": "[1, -2, 3]", "wanted": "tensor([True, True, False])", "k": "2"}
    result = grader.grade(problem, problem.samples()[0].source, Mode.RUN, inputs=inputs)

    assert [(each.got, each.expected) for each in result.cases[0].outputs] == [
        ([1, 0],) * 2,
        (2, 2),
        ([3], [3]),
    ]


@pytest.mark.parametrize(
    ("changes", "argument", "message"),
    [
        ({"k": 0}, "k", "With this value of k, the output flags is empty"),
        ({"k": 10**12}, "k", "more than the limit"),
        ({"wanted": [2]}, "wanted", "true or false"),
    ],
)
def test_a_custom_input_is_refused_by_its_argument(changes, argument, message):
    with pytest.raises(InputError, match=message) as refusal:
        parse_inputs(load_problem(HERE / "first-k").spec, {"x": [1], "wanted": [1], "k": 1} | changes)

    assert refusal.value.argument == argument


def test_a_size_is_read_through_an_expression():
    declared = {"padded": ["N + K - 1", "2 * M"], "taps": ["K + k"]}

    assert bind_sizes(declared, {"padded": (9, 4), "taps": (5,)}, {"k": 2}) == {
        "k": 2,
        "M": 2,
        "K": 3,
        "N": 7,
    }
    with pytest.raises(ShapeError, match=r"padded must have the shape \[N \+ K - 1, 2 \* M\]"):
        bind_sizes(declared, {"padded": (9, 5), "taps": (5,)}, {"k": 2})


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('"input = x", ', "", "line 13: cuda_parameters: x must be passed once"),
        ("rows = M", "rows = K", "K in 'K' is not a size"),
        ("rows = M", "M * N", "'M * N' is no name"),
        ("rows = M", "input = M", "two parameters are named input"),
        ("y = { atol", "x = { atol", "line 15: tolerance: x is neither a dtype nor"),
        ('"M + 1"], dtypes', '"K // 2"], dtypes', "K in 'K // 2' is not a size"),
    ],
)
def test_a_fault_in_the_signature_is_named(edited, old, new, fault):
    with pytest.raises(ProblemError) as error:
        load_problem(edited("spmv", old=old, new=new))

    assert fault in str(error.value)


@pytest.mark.parametrize(
    ("slug", "old", "new", "fault"),
    [
        (
            "compact",
            '["int32"] }',
            '["int32"], checker = "any_order" }',
            "line 8: arguments.2: count needs a range",
        ),
        ("compact", "exact = true", 'range = ["0", "1"]', "only as an integer output with a checker"),
        ("views", "exact = true", "strided = true", "out can be strided only if"),
        (
            "views",
            "\n[[ex",
            'cuda_parameters = ["x", "out", "ld = x.stride(2)"]\n[[ex',
            "x.stride(2) is no stride",
        ),
    ],
)
def test_a_key_that_does_not_suit_its_argument_is_named(edited, slug, old, new, fault):
    with pytest.raises(ProblemError) as error:
        load_problem(edited(slug, old=old, new=new))

    assert fault in str(error.value)


@pytest.mark.parametrize(
    ("slug", "file", "old", "new", "finding"),
    [
        ("views", "problem.toml", ", strided = true", "", "x is a view in the case 'transposed'"),
        ("views", "reference.py", "(draw)}", "(draw).contiguous().clone()}", "contiguous in every case"),
        ("compact", "reference.py", "isin(kept, right)", "isin(kept, -right)", "own answer is refused"),
        (
            "compact",
            "reference.py",
            "    kept, right",
            "    return\n    kept, right",
            "accepts zeros for out",
        ),
        (
            "compact",
            "reference.py",
            "isin(kept, right)",
            "isin(kept)",
            "reference.py:14: case 'N=100': GraderError",
        ),
    ],
)
def test_verify_reports_a_lost_view_and_a_bad_checker(edited, slug, file, old, new, finding):
    problem = load_problem(edited(slug, file, old, new))
    found = check_cases(problem, load_reference(problem))

    assert any(finding in f"{each.place}: {each.detail}" for each in found if each.warning or not each.ok)


def test_a_cuda_signature_is_as_listed_or_else_has_every_size(edited):
    listed = load_problem(HERE / "spmv")
    default = load_problem(edited("spmv", old="cuda_parameters", new="# cuda_parameters"))

    assert listed.signature(Language.CUDA) in listed.starter
    assert default.signature(Language.CUDA).endswith("float scale, float* y, int N, int M)")
    assert default.version != listed.version


def test_only_renaming_cuda_parameters_keeps_the_version(edited):
    listed = '"rows = M", "input = x", "output = y", "starts", "columns", "scale"'
    default = load_problem(edited("spmv", old=f"cuda_parameters = [{listed}]", new="# parameters"))
    renamed = [f"the_{each.name} = {each.value}" for each in default.cuda_parameters]

    problem = load_problem(edited("spmv", old="# parameters", new=f"cuda_parameters = {renamed}"))

    assert problem.signature(Language.CUDA).endswith("int the_N, int the_M)")
    assert problem.version == default.version


@pytest.mark.parametrize(
    ("slug", "inputs", "numbers"),
    [
        ("mxfp-quantize", {"x": torch.ones(3, 64), "fmt": "e2m3"}, (2, 3, 64)),
        (
            "gla-scan",
            {**dict.fromkeys("qkv", torch.ones(3, 4, 5, 16).half()), "lambdas": torch.ones(3, 4, 5)},
            (3, 4, 5, 16, 1),
        ),
    ],
)
def test_cuda_gets_a_string_and_a_dtype_as_their_places_in_the_list(slug, inputs, numbers):
    problem = Catalog().get(slug)

    assert bind(problem.spec, inputs).cuda_numbers(problem.cuda_parameters) == numbers


@pytest.mark.parametrize(
    ("slug", "old", "new", "fault"),
    [
        (
            "mxfp-quantize",
            r", choices = \[.*?\]",
            "",
            "fmt is a string, which CUDA C++ solutions can take only",
        ),
        ("gla-scan", r"\blambdas\b", "dtype", "dtype names both an argument and the pointers' type"),
        ("gla-scan", "^", 'cuda_parameters = ["q"]\n', '"dtype = q.dtype" must be passed'),
        (
            "gla-scan",
            "^",
            'cuda_parameters = ["t = lambdas.dtype"]\n',
            "lambdas.dtype is not that of a tensor",
        ),
    ],
)
def test_a_choice_that_cuda_cannot_be_told_is_a_fault(tmp_path, slug, old, new, fault):
    file = shutil.copytree(Catalog().get(slug).folder, tmp_path / slug) / "problem.toml"
    file.write_text(re.sub(old, new, file.read_text()))

    with pytest.raises(ProblemError, match=re.escape(fault)):
        load_problem(file.parent)


def test_a_one_element_output_that_never_changes_is_a_fault(edited):
    problem = load_problem(edited("first-k", "reference.py", "x.double().sum()", "x.sum() * 0 + 5"))
    faults = [each.detail for each in check_cases(problem, load_reference(problem)) if not each.ok]

    assert faults == ["every case that runs without a GPU accepts a constant for total"]


def test_each_problem_has_its_own_helpers_and_only_they_change_its_version(edited, tmp_path):
    catalog, folder, original = Catalog([tmp_path]), edited("spmv"), load_problem(HERE / "spmv")
    for name in ("notes.py", "torch.py"):
        (folder / name).write_text("not Python")
    assert catalog.get("spmv").version == original.version

    edited("spmv", "helpers.py", "2.0}", "SCALE}\nfrom constants import SCALE")
    catalog.get("spmv")
    (folder / "constants.py").write_text("SCALE = ")
    assert catalog.broken[0].faults[0].startswith("constants.py:1: SyntaxError")

    for scale in (3.0, 4.0):
        (folder / "constants.py").write_text(f"SCALE = {scale}")
        cases = [load_reference(problem).cases[0] for problem in (original, catalog.get("spmv"))]
        assert [case.inputs(Draw(1, 1, torch.device("cpu")))["scale"] for case in cases] == [2.0, scale]


def test_a_fault_in_a_helper_has_its_file_and_line(edited):
    problem = load_problem(edited("spmv", "helpers.py", "draw.normal", "draw.gaussian"))

    assert [each.place for each in check_cases(problem, load_reference(problem))] == ["helpers.py:7"]


def test_an_edit_is_a_sample_with_its_mistake():
    model, edit = load_problem(HERE / "spmv").samples()

    assert (edit.path.name, edit.verdict) == ("last_entry_dropped.cu", "wrong_answer")
    assert edit.source == model.source.replace("+ 1];", "+ 1] - 1;") != model.source
    assert edit.mistake == Mistake("each row stops one entry early.", hint=1)


@pytest.mark.parametrize(
    ("entry", "fault"),
    [
        ('triton = [{ old = "tl.store", new = "" }]', "must occur once in model.py, and occurs 3 times"),
        ('triton = [{ old = "absent", new = "" }]', "occurs 0 times"),
        ('cuda = [{ old = "a", new = "" }]', "no starter.cu"),
        ('of = "tuned"\ntriton = [{ old = "a", new = "" }]', "solutions/accepted/tuned.py is missing"),
        ('mistkae = "x"', "Did you mean 'mistake'?"),
        ('verdict = "wrong"', "verdict: Input should be"),
        ("", "needs an edit"),
    ],
)
def test_a_bad_edit_has_its_line_and_spares_the_others(edited, entry, fault):
    problem = load_problem(edited("first-k", "solutions/mistakes.toml", "[sum_", f"[bad]\n{entry}\n[sum_"))
    (found,) = (each for each in edits_in(problem.folder, problem.languages) if isinstance(each, EditFault))

    assert (found.line, fault in found.message) == (5, True)
    assert len(problem.samples()) == 3


OUT = 'name = "out", role = "out", shape = ["M", "N"]'


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("[tolerance]", '[rules]\noperators = ["torch.matmull"]\n[tolerance]', "Did you mean matmul"),
        ("[tolerance]", '[rules]\noperators = ["nonzero"]\n[tolerance]', "nonzero is not an operator"),
        ("[tolerance]", '[rules]\noperators = "sum"\n[tolerance]', '"all", or a list'),
        ('name = "y",', 'name = "y", returned = true,', "y can be returned only if"),
    ],
)
def test_what_torch_may_do_is_checked(edited, old, new, words):
    with pytest.raises(ProblemError, match=words):
        load_problem(edited("add", old=old, new=new))


def test_a_one_element_output_allows_scalar_arithmetic_unless_the_rules_say_no(edited):
    assert not load_problem(HERE / "add").spec.allows_scalar_arithmetic

    single = load_problem(edited("add", old=OUT, new=OUT.replace('"M", "N"', '"1"')))
    strict = load_problem(
        edited("add", old="[tolerance]", new="[rules]\nscalar_arithmetic = false\n[tolerance]")
    )

    assert (single.spec.allows_scalar_arithmetic, strict.spec.allows_scalar_arithmetic) == (True, False)
    assert single.version != strict.version
