import shutil
from dataclasses import replace

import pytest

from grader.batches import Entry, Options
from grader.errors import Cancelled
from grader.judge import pipeline
from grader.judge.rejection import Rejection
from grader.problems import Catalog, UnknownProblemError
from grader.results import Verdict
from tests.e2e import add_one


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    folder = shutil.copytree(add_one.FOLDER, tmp_path_factory.mktemp("problems") / add_one.SLUG)
    with (folder / "reference.py").open("a") as reference:
        reference.write('CASES = [Case(f"N={N}", normal, N=N) for N in (16, 32, 48, 64)]\n')
        reference.write('BENCHMARK = Case("N=4096", normal, N=4096)\n')
    return Catalog([folder.parent])


def graded(grader, catalog, *sources, **options):
    entries = [Entry(problem=add_one.SLUG, source=source, tag=source) for source in sources]
    outcomes = sorted(grader.grade_many(entries, Options(**options), catalog), key=lambda each: each.index)
    assert tuple(outcome.tag for outcome in outcomes) == sources
    return outcomes


def test_a_case_counts_only_if_it_passes_every_check(grader, catalog):
    wrong_at_32 = add_one.solve_first_does("if len(x) == 32:\n    raise ValueError")
    only_examples = add_one.solve_first_does("if len(x) == 3:\n    raise ValueError")
    from_the_host = add_one.solve_first_does("if len(x) == 16:\n    x = x.new_tensor(x.tolist())")

    outcomes = graded(grader, catalog, wrong_at_32, only_examples, from_the_host, "def (", every_case=True)

    assert [outcome.share_passed for outcome in outcomes] == [0.75, 0.75, 0.75, 0]
    hidden = [case.status for case in outcomes[0].result.cases if case.kind == "hidden"]
    assert hidden == ["passed", "failed", "passed", "passed"]


def test_a_failure_stands_if_a_later_round_breaks(grader, catalog, monkeypatch):
    monkeypatch.setattr("grader.judge.options._settle", lambda *_: 1 / 0)

    (outcome,) = graded(grader, catalog, add_one.solve_first_does("raise ValueError"), every_case=True)

    assert (outcome.ungraded, outcome.result.verdict, outcome.share_passed) == (None, "runtime_error", 0)


def test_without_timing_the_benchmark_is_still_checked(timing_grader, catalog):
    wrong = add_one.solve_first_does("if len(x) == 4096:\n    x = x[1:]")

    right, wrong = graded(timing_grader, catalog, add_one.CORRECT, wrong, timing=False)

    assert (right.correct, right.result.timing, right.result.counters, right.result.picture) == (
        (True, None, None, None)
    )
    assert {case.status for case in right.result.cases} == {"passed"}
    assert (wrong.correct, wrong.result.failure.case) == (False, "Benchmark: N=4096")


def test_a_shorter_time_limit(grader, catalog, monkeypatch):
    monkeypatch.setattr(grader._machine.device, "slowness", 1)
    slow = add_one.solve_first_does("import time; time.sleep(15)")

    (outcome,) = graded(grader, catalog, slow, time_limit=1)

    assert outcome.result.verdict == "time_limit"


def test_an_unknown_problem_is_refused_before_any_grading(grader, catalog):
    with pytest.raises(UnknownProblemError):
        next(
            grader.grade_many([Entry(problem=name, source="") for name in (add_one.SLUG, "x")], None, catalog)
        )


def test_the_cases_before_a_hang_are_settled_before_the_next_hang(grader, catalog, monkeypatch):
    whole, rounds = pipeline.grade, []

    def hanging_from_48(machine, submission, card, seed, inputs=None):
        rounds.append(submission.cases)
        try:
            return whole(machine, submission, card, seed, inputs)
        except Rejection as rejection:
            if len(rounds) > 1:
                raise Cancelled from None
            raise replace(rejection, verdict=Verdict.TIME_LIMIT) from None

    monkeypatch.setattr(pipeline, "grade", hanging_from_48)
    source = add_one.solve_first_does("if len(x) >= 48:\n    raise ValueError")

    (outcome,) = graded(grader, catalog, source, every_case=True)

    assert (outcome.share_passed, rounds[1:]) == (0.5, [{"N=16", "N=32"}, {"N=64"}])
