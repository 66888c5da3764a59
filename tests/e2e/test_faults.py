import pytest

from benchmarks import faults


@pytest.mark.sweep
@pytest.mark.usefixtures("postgres", "redis")
def test_every_acknowledged_submission_gets_one_verdict_and_the_right_one():
    report = faults.run(submissions=120, workers=2, rounds=1)

    assert (report.acknowledged, report.errors) == (120, [])
    assert len(report.faults) == 6
