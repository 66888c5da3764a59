"""A folder as the first release read it must keep its version, and so its leaderboards, and its verdicts."""

from pathlib import Path

from grader.problems import load_problem

PROBLEM = load_problem(Path(__file__).with_name("first-release"))


def test_it_has_the_version_that_the_first_release_gave_it():
    assert PROBLEM.version == "30aa2c98d4f3"


def test_its_samples_get_their_verdicts(grader):
    results = [grader.grade(PROBLEM, sample.path.read_text(), lessons=False) for sample in PROBLEM.samples()]

    assert [result.verdict for result in results] == ["accepted", "wrong_answer"], results[0].failure
