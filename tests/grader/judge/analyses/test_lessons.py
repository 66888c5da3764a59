"""What a failure teaches: a cause that holds twice, a known mistake, and a small input."""

import dataclasses
import json
import shutil
import threading
from pathlib import Path

import pytest
import torch

from grader.errors import Cancelled
from grader.judge.analyses import known_mistakes, lessons, probe
from grader.judge.checks.compare import EXACT, Comparison
from grader.problems import Catalog, load_problem
from grader.problems.custom_inputs import parse_inputs
from grader.problems.spec import Tolerance
from grader.results import Mode
from tests.grader.conftest import SOURCE

ADD = Path(__file__).parents[2] / "problems/add"
TOTAL = "helper(total)"
SAMPLES = {
    "squares": ('"""Mistake: the sum is squared. See hint 2.\n\nA private note."""', "total * total"),
    "shifted": ('"""Mistake: seven is added. See hint 9."""', "total + 7"),
    "secret": ('"""For the exam."""', "total + 3"),
    "nan": ('"""Mistake: all is NaN."""', "total * float('nan')"),
    "zero": ('"""Mistake: all is zero."""', "total * 0"),
}


def computing(expression):
    return SOURCE.replace(TOTAL, expression)


def shape(value):
    return list(torch.tensor(value).shape)


@pytest.fixture(autouse=True)
def no_hurry(monkeypatch):
    """What is found must not depend on how busy the machine is."""
    for name in vars(lessons):
        if name.startswith("SECONDS"):
            monkeypatch.setattr(lessons, name, 120)


@pytest.fixture(scope="module")
def with_samples(tmp_path_factory):
    folder = shutil.copytree(ADD, tmp_path_factory.mktemp("problems") / "add")
    (wrong := folder / "solutions/wrong_answer").mkdir(parents=True)
    for name, (docstring, expression) in SAMPLES.items():
        (wrong / f"{name}.py").write_text(f"{docstring}\n{computing(expression)}")

    problem = load_problem(folder)
    return dataclasses.replace(problem, spec=problem.spec.model_copy(update={"hints": ("One.", "Two.")}))


def test_a_factor_that_fits_only_the_example_is_not_named(grade):
    result = grade({"mask) + tl.load": "mask) - tl.load"})

    assert (result.verdict, result.failure.diagnosis) == ("wrong_answer", None)


def test_a_pattern_is_confirmed_with_the_configuration_that_showed_it(grade):
    tuned = "@triton.autotune([triton.Config({'BLOCK': size}) for size in (32, 16)], [])"
    result = grade({"@triton.jit\ndef add": f"{tuned}\n@triton.jit\ndef add", "out, n, 32)": "out, n)"})

    assert "With the configuration" in result.summary
    assert result.failure.diagnosis.cause in ("never_written", "ragged_tail")


def test_a_mistake_is_named_with_its_hint_and_nothing_else_of_the_sample(grader, with_samples):
    source = computing("tl.abs(total) * tl.abs(total)").replace("32", "64")

    result = grader.grade(with_samples, source, Mode.RUN)

    assert result.failure.diagnosis.model_dump() == {
        "cause": "known_mistake",
        "explanation": "Your output matches that of a known mistake: the sum is squared.",
        "hint": 2,
    }
    assert "private" not in result.model_dump_json()


def test_a_sample_runs_once_and_a_hint_that_is_not_there_is_left_out(grader, with_samples, monkeypatch):
    grader.grade(with_samples, computing("total + 7"), Mode.RUN)
    called, call = [], probe.Probe.call
    monkeypatch.setattr(probe.Probe, "call", lambda *both: called.append(both[0].submission) or call(*both))

    diagnosis = grader.grade(with_samples, source := computing("7 + total"), Mode.RUN).failure.diagnosis

    assert (diagnosis.cause, diagnosis.hint) == ("known_mistake", None)
    assert {submission.source for submission in called} == {source}


@pytest.mark.parametrize(
    "expression",
    ["total + 3", "total - total", "total * float('nan')", "total + 7 * (total == tl.floor(total))"],
    ids=["a sample with no description", "zeros", "NaN", "alike only on the example"],
)
def test_a_match_that_proves_nothing_is_not_named(grader, with_samples, expression):
    result = grader.grade(with_samples, computing(expression), Mode.RUN)

    assert result.verdict == "wrong_answer"
    assert "known mistake" not in result.model_dump_json()


@pytest.mark.parametrize(
    ("got", "sample", "tolerance", "is_alike"),
    [
        ([2, 4, 6], [2.001, 4, 6], 1e-2, True),
        ([2, 4, 6], [2, 4, 7], 1e-2, False),
        ([2, 4, 6], [1, 2, 3], 1e-2, False),
        ([0.01, 0.02, 0.03], [0.02, 0.04, 0.06], 1e-2, False),
        ([1, 2, torch.nan], [1, 2, torch.nan], 1e-2, True),
        ([1, 2, torch.nan], [1, 5, torch.nan], 1e-2, False),
        ([1, 2, torch.nan], [1, torch.nan, 3], 1e-2, False),
        ([2, 4, 6], [2.001, 4, 6], 0, False),
    ],
)
def test_outputs_are_alike_if_they_differ_far_less_than_they_err(got, sample, tolerance, is_alike):
    got, sample, expected = (torch.tensor(each, dtype=torch.float32) for each in (got, sample, [1, 2, 3]))
    tolerance = Tolerance(atol=tolerance, rtol=0) if tolerance else EXACT

    pair = (Comparison("out", each, expected, tolerance, torch.full((3,), -1.0)) for each in (got, sample))

    assert known_mistakes.is_alike(*pair) is is_alike


@pytest.mark.parametrize(
    ("old", "new", "verdict", "elements"),
    [
        ("triton.cdiv(n, 32)", "1", "wrong_answer", range(33, 41)),
        ("n = x.numel()", "n = x.numel(); assert x.shape[1] < 9", "runtime_error", [9]),
        (TOTAL, "total + (total < -1)", "wrong_answer", [1]),
        ("tl.load(y + i, mask)", "tl.load(y + i, mask | (n > 16))", "wrong_answer", range(17, 21)),
    ],
    ids=["one block", "an exception", "a rare value", "a stray load"],
)
def test_a_hidden_failure_gives_a_small_input_that_fails(grader, old, new, verdict, elements):
    problem, source = load_problem(ADD), SOURCE.replace(old, new)

    failure = grader.grade(problem, source, seed="small", author="learner").failure

    inputs = json.loads(failure.model_dump_json())["inputs"]
    assert torch.tensor(inputs["x"]).numel() in elements
    assert parse_inputs(problem.spec, inputs) == inputs
    assert grader.grade(problem, source, Mode.RUN, inputs=inputs, author="learner").verdict == verdict


def test_an_input_that_fails_only_after_other_calls_is_not_offered(grader):
    counting = "n = x.numel(); solve.calls = getattr(solve, 'calls', 0) + 1; assert solve.calls < 2"

    failure = grader.grade(load_problem(ADD), SOURCE.replace("n = x.numel()", counting)).failure

    assert (failure.case, failure.inputs) == ("e4m3", None)


def test_an_accepted_source_pays_nothing(grader, with_samples, monkeypatch):
    monkeypatch.setattr(lessons, "Probe", None)

    assert grader.grade(with_samples, SOURCE).verdict == "accepted"


def test_a_step_that_runs_out_of_time_is_left_out(grader, with_samples, monkeypatch):
    monkeypatch.setattr(lessons, "SECONDS_FOR_MISTAKES", 0)

    result = grader.grade(with_samples, computing("total * total"), Mode.RUN)

    assert (result.verdict, result.failure.diagnosis) == ("wrong_answer", None)


def test_cancelling_reaches_into_a_step(grader, with_samples, monkeypatch):
    cancel, find = threading.Event(), lessons.known_mistake
    monkeypatch.setattr(lessons, "known_mistake", lambda *both: cancel.set() or find(*both))

    with pytest.raises(Cancelled):
        grader.grade(with_samples, computing("total * total"), Mode.RUN, cancel=cancel)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("slug", "edits", "words", "hint"),
    [
        ("sdpa-three-stage", {" * scale": ""}, "square root of D", 1),
        ("sdpa-three-stage", {'-float("inf")': "0.0"}, "padding", 2),
        ("sdpa-three-stage", {'-float("inf")': "0.0", "triton.next_power_of_2(N)": "512"}, "padding", 2),
        ("flash-attention", {" * scale": ""}, "square root of D", 1),
        (
            "flash-attention",
            {"keys[None, :] < N, scores": "True, scores", "BLOCK_N=32": "BLOCK_N=64"},
            "padded",
            2,
        ),
    ],
)
def test_the_commonest_attention_mistakes_are_named_at_any_block_size(grader, slug, edits, words, hint):
    problem = Catalog().get(slug)
    source = problem.model_path(problem.languages[0]).read_text()
    for old, new in edits.items():
        assert old in source
        source = source.replace(old, new)

    diagnosis = grader.grade(problem, source, seed="common").failure.diagnosis

    assert words in diagnosis.explanation
    assert diagnosis.hint == hint


@pytest.mark.sweep
def test_a_small_input_keeps_to_the_problems_constraints(grader):
    problem = Catalog().get("kv-cache-append")
    source = next(sample.source for sample in problem.samples() if sample.path.name == "one_program.py")

    inputs = grader.grade(problem, source, seed="small").failure.inputs

    assert (shape(inputs["k_cache"]), inputs["pos"]) == ([1, 513], 0)
