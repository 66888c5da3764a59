import threading
from unittest.mock import Mock

import pytest

from grader.cancellation import cancelled_after, own_time
from grader.errors import Cancelled
from grader.judge.cases.reference import load_reference
from grader.judge.plan import may_tune, needs_all_the_memory
from grader.judge.submission import Submission
from grader.problems import ProblemError, load_problem
from grader.results import Mode
from grader.verify.samples import check_solutions
from tests.e2e import add_one, grouped

LAUNCH = "    add_one[(triton.cdiv(len(x), 128),)](x, out, len(x), BLOCK=128)\n"
WILD_STORE = add_one.CORRECT.replace(
    "out_ptr + offsets", "out_ptr + offsets + (N == 100).to(tl.int64) * 2**44"
)
UNMASKED_LOAD = add_one.CORRECT.replace("offsets, mask=mask) + 1", "offsets) + 1")


def when(condition, line):
    """The model, which does something else first for some sizes."""
    return add_one.CORRECT.replace(LAUNCH, f"    N = len(x)\n    if {condition}:\n        {line}\n{LAUNCH}")


@pytest.fixture(scope="module")
def problem(tmp_path_factory):
    return load_problem(grouped.write(tmp_path_factory.mktemp("grouped")))


@pytest.fixture
def grade(grader, problem):
    return lambda source, problem=problem, **options: grader.grade(
        problem, source, author="groups", lessons=False, **options
    )


def verdicts(result):
    return [group.verdict for group in result.groups]


def test_a_failure_costs_only_its_own_group(grade, grader):
    reported = {}
    result = grade(grouped.GRID_ROUNDED_DOWN, on_case=lambda case: reported.update({case.name: case.status}))

    assert (result.verdict, result.score, result.failure.case) == ("wrong_answer", 3 / 8, "N=300")
    assert verdicts(result) == ["accepted", "wrong_answer", "accepted"]
    assert result.groups[1].summary == result.summary

    statuses = {case.name: case.status for case in result.cases}
    assert statuses["N=512"] == reported["N=512"] == "passed"
    assert statuses["N=65536"] == ("passed" if grader.device.kind == "gpu" else "skipped")


def test_an_accepted_submission_earns_all_and_a_run_has_no_groups(grade):
    accepted, run = grade(add_one.CORRECT), grade(grouped.GRID_ROUNDED_DOWN, mode="run")

    assert (accepted.score, verdicts(accepted)) == (1, ["accepted"] * 3)
    assert (run.verdict, run.groups) == ("accepted", ())


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (when("N == 100", "import os; os.abort()"), ["runtime_error", "accepted", "accepted"]),
        (WILD_STORE, ["runtime_error", "accepted", "accepted"]),
        (when("N == 3", "assert False"), ["accepted", "accepted", "runtime_error"]),
        (UNMASKED_LOAD, ["wrong_answer", "wrong_answer", "accepted"]),
    ],
    ids=["a crash", "a device fault", "only an example", "a stray load that spoils no output"],
)
def test_grading_goes_on_past_a_failure(grade, source, expected):
    result = grade(source)

    assert verdicts(result) == expected
    assert result.verdict != "accepted"
    assert 0 < result.score < 1


def test_an_instruction_that_the_device_lacks_does_not_undo_a_failure(grade, grader):
    if grader.device.kind == "gpu":
        pytest.skip("a card has the instruction")
    lacking = """
@triton.jit
def lacking(out):
    code: tl.constexpr = "{ .reg .pred p; istypep.texref p, $1; selp.b32 $0, 1, 0, p; }"
    tl.inline_asm_elementwise(code, "=r,l", [tl.arange(0, 32).to(tl.int64)], tl.int32, False, 1)
"""
    result = grade(when("N in (100, 300)", "assert N == 300; lacking[(1,)](out)") + lacking)

    assert verdicts(result) == ["runtime_error", "internal_error", "accepted"]
    assert (result.verdict, result.score) == ("runtime_error", 2 / 8)


def test_a_group_is_not_earned_by_outputs_that_torch_made(grade):
    source = when("N == 512", "out.copy_(x + 1); add_one[(1,)](x, out, 1, BLOCK=128); return")

    result = grade(source.replace("triton.cdiv(len(x), 128)", "max(1, len(x) // 128)"))

    assert (result.failure.case, result.score) == ("N=300", 1 / 8)
    assert result.groups[2].verdict == "rule_violation"


def test_a_group_must_pass_its_replays_on_hard_values(grade, tmp_path):
    hard = "\nVALUE_KINDS = {'huge values': lambda draw, N: {'x': 1e6 * draw.normal(N)}}\n"
    problem = load_problem(grouped.write(tmp_path, cases=grouped.CASES + hard))
    clamping = grouped.GRID_ROUNDED_DOWN.replace(
        "tl.load(x_ptr + offsets, mask=mask)", "tl.minimum(tl.load(x_ptr + offsets, mask=mask), 100.0)"
    )

    result = grade(clamping, problem)

    assert (result.failure.case, result.score) == ("N=300", 0)
    assert "huge values" in result.groups[0].summary


def test_groups_that_hang_share_one_limit(grade, problem, grader, monkeypatch):
    """The first grading has ended at once, so only the groups' own clock can end them."""
    shares = []

    def shortened(seconds, clock):
        assert clock is own_time
        shares.append(seconds)
        return cancelled_after(0.5 if len(shares) < 3 else seconds, clock)

    monkeypatch.setattr("grader.judge.groups.cancelled_after", shortened)
    result = grade(when("N in (3, 100, 300)", "assert N != 3; __import__('time').sleep(60)"))

    assert verdicts(result) == ["time_limit", "time_limit", "accepted"]
    assert "its share of the time" in result.groups[0].summary
    whole = grader._machine.seconds(problem.spec.limits.total_seconds)
    assert shares[0] <= whole / 3 < shares[1] <= whole / 2 < shares[2] < whole


@pytest.mark.parametrize(
    ("group", "memory_mb", "word", "needs_memory", "tunes"),
    [
        (None, 80_000, "", True, False),
        (None, 24_000, "", False, False),
        (None, 24_000, "autotune", False, True),
        ("ragged", 80_000, "", True, False),
        ("one block", 80_000, "autotune", False, False),
    ],
)
def test_only_what_will_run_takes_the_whole_card(tmp_path, group, memory_mb, word, needs_memory, tunes):
    cases = grouped.CASES.replace("N=100_001, cpu=False", "N=100_001, gpu_memory_mb=75_000")
    problem = load_problem(grouped.write(tmp_path, cases=cases))
    machine = Mock(**{"device.description.memory_mb": memory_mb})

    cases = group and frozenset(case.name for case in load_reference(problem).groups[group])
    submission = Submission(problem, word, "triton", cases=cases)

    assert needs_all_the_memory(machine, submission, Mode.SUBMIT) is needs_memory
    assert may_tune(submission, Mode.SUBMIT) is tunes


def test_a_source_that_does_not_load_earns_nothing(grade):
    result = grade("def solve(")

    assert (result.verdict, result.score, verdicts(result)) == ("compile_error", 0, [None] * 3)


def test_cancelling_stops_the_groups_too(grade):
    cancel = threading.Event()
    with pytest.raises(Cancelled):
        grade(UNMASKED_LOAD, cancel=cancel, on_case=lambda case: case.kind == "hidden" and cancel.set())


def test_verify_finds_a_group_that_the_model_cannot_earn_alone(grader, tmp_path):
    folder = grouped.write(tmp_path)
    warmed_by_the_example = when(
        "N == 3 or (N == 512 and not hasattr(triton, 'warm'))", "triton.warm = 1 / (512 - N)"
    )
    (folder / "solutions/accepted/model.py").write_text(warmed_by_the_example)
    (folder / "solutions/wrong_answer/adds_two.py").write_text(grouped.GRID_ROUNDED_DOWN)

    findings = list(check_solutions(grader, load_problem(folder), jobs=1, seeds=1))

    (fault,) = (finding for finding in findings if not finding.ok)
    assert fault.detail.startswith("fails the group 'whole blocks'")
    assert any(finding.detail.endswith("It earns 'one block', 'whole blocks'.") for finding in findings)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"weights": ""}, "'one block', which needs a weight"),
        ({"cases": ""}, "CASES must be a dictionary with the key 'one block'"),
        (
            {"cases": grouped.CASES.replace("N=300)", "N=300, cpu=False)")},
            "'ragged' needs a case that is small",
        ),
        ({"cases": grouped.CASES.replace('"N=300"', '"N=100"')}, "two cases are named 'N=100'"),
        ({"cases": grouped.CASES + "CASES['ragged'] = []"}, "a dictionary of such lists"),
        ({"weights": grouped.WEIGHTS.replace("5", "0")}, r"line \d+: groups.ragged"),
    ],
)
def test_groups_and_weights_must_agree(tmp_path, change, fault):
    with pytest.raises(ProblemError, match=fault):
        load_reference(load_problem(grouped.write(tmp_path, **change)))


def test_a_weight_is_part_of_the_version(problem, tmp_path):
    assert load_problem(grouped.write(tmp_path, grouped.WEIGHTS.replace("5", "4"))).version != problem.version
