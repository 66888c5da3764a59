import pytest

from app.courses import gradebook
from app.courses.regrade_changes import changes
from tests.courses.test_regrades import Run
from tests.store.abilities import GPU, VIRTUAL_GPU
from tests.store.results import partial, timed


@pytest.mark.parametrize(
    ("device", "rules", "at", "points"),
    [
        (GPU, {}, "2026-03-05T12:00Z", 3.75),
        (GPU, {"late_percent": 20}, "2026-03-11T12:00Z", 3),
        (GPU, {"speed_percent": 60}, "2026-03-05T12:00Z", 1.5),
        (VIRTUAL_GPU, {"interpreter_counts": False}, "2026-03-05T12:00Z", 0),
        (VIRTUAL_GPU, {"interpreter_counts": True}, "2026-03-05T12:00Z", 3.75),
    ],
)
def test_a_score_earns_its_share_under_the_assignments_rules(room, device, rules, at, points):
    assignment = room.assign(**rules)
    room.submit(room.one, partial(device=device), at)

    assert room.points(assignment) == [points, 0]
    assert room.commit(gradebook.totals, room.course, [assignment]) == {room.one.id: points}


def test_the_submission_that_earns_most_counts_even_if_it_is_not_accepted(room):
    assignment = room.assign(late_percent=70)
    on_time = room.submit(room.one, partial())
    room.submit(room.one, timed(), "2026-03-11T12:00Z")
    room.submit(room.two, partial(), mode="run")

    assert room.points(assignment) == [3.75, 0]
    assert room.lines(assignment)[0].cells[0].best.submission_id == on_time


def test_a_regrade_shows_and_applies_partial_credit(room):
    run = Run(room)
    run.grade(partial(), partial())

    found = room.commit(changes, room.course, run.assignment, run.regrade)
    run.apply()

    assert [(each.before, each.after) for each in found.grades] == [(10, 3.75), (0, 1.88)]
    assert room.points(run.assignment) == [3.75, 1.88]
