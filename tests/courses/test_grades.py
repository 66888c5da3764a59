import csv
import io
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from app.courses import assignments, exports, gradebook, insights, roster
from app.courses.errors import CourseError
from app.courses.roster_file import Person, Roster
from grader.results import Result
from store import model_times, regrade_copies
from store.columns import now
from tests.store.abilities import VIRTUAL_GPU
from tests.store.results import failed, timed

ON_A_LAPTOP = Result(verdict="accepted", summary="", device=VIRTUAL_GPU)
BROKEN = Result(verdict="internal_error", summary="", device=None)
ON_TIME, A_DAY_LATE = "2026-03-05T12:00Z", "2026-03-11T12:00Z"
SETTING = model_times.Setting("scan", "v1", "triton", "H200")


def time_the_model(room, median_us, source="model"):
    room.commit(model_times.request, SETTING, source)
    room.grade_next(timed(median_us))


@pytest.mark.parametrize(
    ("at", "points"),
    [
        ("2026-03-01T06:59:59.999999Z", 0),
        ("2026-03-01T07:00:00Z", 10),
        ("2026-03-10T17:00:00Z", 10),
        ("2026-03-10T17:00:00.000001Z", 7),
        ("2026-03-12T17:00:00Z", 4),
        ("2026-04-12T17:00:00Z", 0),
    ],
)
def test_the_time_of_submission_decides(room, at, points):
    assignment = room.assign(late_percent=30)
    room.submit(room.one, timed(), at)

    assert room.points(assignment) == [points, 0]


def test_a_deadline_after_a_clock_change_is_in_summer_time(room):
    assignment = room.assign(due_at="2026-03-30T18:00")
    room.submit(room.one, timed(), "2026-03-30T16:00Z")
    room.submit(room.two, timed(), "2026-03-30T16:30Z")

    assert room.points(assignment) == [10, 0]


def test_an_extension_moves_one_learners_deadline_and_late_days(room):
    assignment = room.assign(late_percent=10)
    for learner in (room.one, room.two):
        room.submit(learner, timed(), "2026-03-14T12:00Z")

    room.commit(assignments.extend, room.course, assignment, room.member(room.one), datetime(2026, 3, 13, 18))
    assert room.points(assignment) == [9, 6]

    room.commit(assignments.end_extension, assignment, room.member(room.one))
    assert room.points(assignment) == [6, 6]


def test_the_best_submit_counts_and_runs_do_not(room):
    assignment = room.assign(late_percent=50)
    first = room.submit(room.one, timed())
    room.submit(room.one, failed(""))
    room.submit(room.one, timed(), "2026-03-11T12:00Z")
    room.submit(room.two, timed(), mode="run")
    room.submit(room.one, None)

    (cell,), (empty,) = (line.cells for line in room.lines(assignment))
    scores = room.commit(gradebook.attempts, room.course, assignment, room.member(room.one))["scan"]

    assert (cell.points, cell.best.submission_id, cell.attempts, cell.waiting) == (10, first, 4, 1)
    assert (empty.points, empty.attempts) == (0, 0)
    assert [score.points for score in scores] == [0, 5, 0, 10]


def test_the_virtual_gpu_earns_credit_unless_the_assignment_says_otherwise(room):
    room.submit(room.one, ON_A_LAPTOP)

    assert room.points(room.assign()) == [10, 0]
    assert room.points(room.assign(speed_percent=20)) == [8, 0]

    only_on_a_gpu = room.assign(interpreter_counts=False)
    assert room.points(only_on_a_gpu) == [0, 0]
    assert "on the virtual GPU" in room.lines(only_on_a_gpu)[0].cells[0].best.note


def test_speed_is_credited_against_the_model_on_the_same_gpu(room):
    assignment = room.assign(speed_percent=40, speed_ratio=1.5)
    three, four = room.enrol("learner-3"), room.enrol("learner-4")
    room.submit(room.one, timed(15))
    room.submit(room.two, timed(30))
    room.submit(three, timed(1, gpu="A100"))
    room.submit(four, timed(1, ranked=False))
    assert room.points(assignment) == [6, 6, 6, 6]

    time_the_model(room, 10)

    assert room.points(assignment) == [10, 8, 6, 6]
    assert "once the model is timed on A100" in room.lines(assignment)[2].cells[0].best.note


def test_a_time_is_set_only_against_a_model_timed_by_the_same_clock(room):
    assignment = room.assign(speed_percent=100, speed_ratio=1)
    room.submit(room.one, timed(20, clock="events"))
    assert "A regrade" in room.lines(assignment)[0].cells[0].best.note

    room.commit(model_times.request, model_times.Setting("scan", "v1", "triton", "H200", "events"), "model")
    room.grade_next(timed(10, clock="events"))
    room.submit(room.two, timed(20))
    assert room.points(assignment) == [5, 0]

    time_the_model(room, 4)
    assert room.points(assignment) == [5, 2]


def test_an_assignment_goes_by_the_model_that_it_opened_with(room):
    def assign(**changes):
        return room.assign(speed_percent=100, speed_ratio=1, due_at="2199-01-01T00:00", **changes)

    before_any_time = assign()
    time_the_model(room, 10)
    time_the_model(room, 16, source="a slower model")
    room.commit(model_times.request, SETTING, "a wrong model")
    room.grade_next(failed(""))
    after_an_edit = assign(opens_at=now())
    room.submit(room.one, timed(20), at=None)

    time_the_model(room, 2, source="next term's")
    room.commit(regrade_copies.free_discarded)

    assert [room.points(each)[0] for each in (before_any_time, after_an_edit)] == [5, 8]


@pytest.mark.parametrize(
    ("works", "points", "pending", "exported"),
    [
        ([(None, ON_TIME)], 0, "waiting", ",,,Week 1: scan (grading)"),
        ([(BROKEN, ON_TIME)], 0, "ungraded", ",,,Week 1: scan (not graded)"),
        ([(BROKEN, ON_TIME), (None, ON_TIME)], 0, "ungraded", ",,,Week 1: scan (not graded)"),
        ([(BROKEN, ON_TIME), (timed(), A_DAY_LATE)], 5, "ungraded", "5,5,5,Week 1: scan (not graded)"),
        ([(BROKEN, ON_TIME), (timed(), ON_TIME)], 10, None, "10,10,10"),
        ([(failed(""), ON_TIME), (None, "2026-04-01T12:00Z")], 0, None, "0,0,0"),
    ],
)
def test_points_that_may_still_rise_are_no_plain_number(room, works, points, pending, exported):
    assignment = room.assign(late_percent=50)
    for result, at in works:
        room.submit(room.one, result, at)

    line, idle = room.lines(assignment)
    header, row, idle_row = room.commit(exports.grades, room.course, [assignment]).decode().splitlines()

    assert (line.points, line.pending, line.cells[0].pending, idle.pending) == (
        points,
        pending,
        pending,
        None,
    )
    assert row == f"learner-1,,,{exported}"
    assert idle_row.startswith("learner-2,,,0,0,0")
    assert header.endswith(",Pending") == bool(pending)


def test_credit_for_speed_is_pending_until_the_model_is_timed(room):
    assignment = room.assign(speed_percent=40)
    room.submit(room.one, timed(100))
    assert room.lines(assignment)[0].pending == "untimed"

    time_the_model(room, 10)
    assert room.lines(assignment)[0].pending is None


def test_the_totals_that_order_a_class_are_those_that_are_shown(room):
    both = [{"problem": "scan", "points": 10}, {"problem": "sort", "points": 0.7}]
    listed = [room.assign(tasks=both, late_percent=33, speed_percent=40), room.assign()]
    time_the_model(room, 10)
    for author, median_us, at in [
        (room.one, 50, ON_TIME),
        (room.one, 9, A_DAY_LATE),
        (room.two, 9, A_DAY_LATE),
    ]:
        room.submit(author, timed(median_us), at)
    room.submit(room.two, timed(), problem="sort")

    shown = room.commit(
        gradebook.standings, room.course, listed, [room.member(room.one), room.member(room.two)]
    )

    assert [standing.points for standing in shown] == [17, 7.12]
    assert room.commit(gradebook.totals, room.course, listed) == {room.one.id: 17, room.two.id: 7.12}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"due_at": "2026-03-01T08:00"}, "after the opening"),
        ({"tasks": [{"problem": "other", "points": 1}]}, "no problem"),
        ({"tasks": [{"problem": "scan", "points": 1}] * 2}, "twice"),
    ],
)
def test_an_impossible_assignment_is_refused(room, changes, words):
    with pytest.raises(CourseError, match=words):
        room.assign(**changes)

    assert room.commit(assignments.of_course, room.course) == []


def test_obstacles_are_ranked_by_learners_not_by_submissions(room):
    assignment = room.assign()
    common = failed("")
    rare = common.model_copy(
        update={"failure": common.failure.model_copy(update={"case": "N=1", "diagnosis": None})}
    )
    three = room.enrol("learner-3")
    for author, result in [
        *[(room.one, rare)] * 3,
        (room.one, common),
        (room.two, common),
        (room.two, timed()),
    ]:
        room.submit(author, result)
    room.submit(three, BROKEN)
    room.submit(room.instructor, rare)

    (insight,) = room.commit(insights.of_assignment, room.course, assignment)

    assert (insight.learners, insight.tried, insight.solved) == (3, 2, 1)
    assert [
        (each.name, each.learners, each.submissions) for each in insight.failing_cases + insight.causes
    ] == [
        ("example 1", 2, 2),
        ("N=1", 1, 3),
        ("ragged_tail", 2, 2),
    ]


def test_the_export_has_every_problem_and_the_totals(room):
    first = room.assign(tasks=[{"problem": "scan", "points": 10}, {"problem": "sort", "points": 2.5}])
    second = room.assign(title="Wöche 2")
    room.submit(room.two, timed(), problem="sort")
    room.submit(room.two, timed())

    text = room.commit(exports.grades, room.course, [first, second]).decode("utf-8-sig")

    assert text.splitlines() == [
        "Account,Name,Student ID,Week 1: scan (10),Week 1: sort (2.5),Week 1 (12.5),"
        "Wöche 2: scan (10),Wöche 2 (10),Total (22.5)",
        "learner-1,,,0,0,0,0,0,0",
        "learner-2,,,10,2.5,12.5,10,10,22.5",
    ]


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "\t=1", "＝1", "a;=1", 'a,"=1', "a\r=1"]
)
@pytest.mark.parametrize("setting", ["laptop"])
def test_no_exported_cell_can_become_a_formula(room, text):
    assignment = room.assign().model_copy(update={"title": text})
    room.commit(roster.carry_out, room.course.id, Roster((Person(2, "learner-1", text, text),), ()))

    exported = room.commit(exports.grades, room.course, [assignment]).decode("utf-8-sig")

    assert text[-2:] in exported
    for delimiter in ",;\t":
        cells = [
            cell for row in csv.reader(io.StringIO(exported, newline=""), delimiter=delimiter) for cell in row
        ]
        assert [cell for cell in cells if cell.lstrip(' \t"').startswith(tuple("=+-@＝"))] == []


def test_an_assignment_can_be_saved_twice_at_once(room):
    old = room.assign()

    with ThreadPoolExecutor(8) as pool:
        saved = list(pool.map(lambda _: room.commit(assignments.save, room.course, old, [], old), range(16)))

    assert set(saved) == set(room.commit(assignments.of_course, room.course)) == {old}
