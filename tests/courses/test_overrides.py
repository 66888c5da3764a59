"""Grades set by hand, excuses, voids, the last date and the limit on attempts."""

from datetime import datetime

import pytest
from pydantic import ValidationError
from sqlalchemy import delete

from app.courses import adjustments, assignments, courses, gradebook, overrides
from app.courses.errors import CourseError
from app.courses.overrides import OverrideDraft
from grader.results import Result, Verdict
from store import moderation, queue, users
from store.models import Role, UserRow
from tests.store.abilities import abilities
from tests.store.results import failed, partial, timed

BOTH = [{"problem": "scan", "points": 10}, {"problem": "sort", "points": 30}]
BROKEN = Result(verdict=Verdict.INTERNAL_ERROR, summary="The worker was lost.", device=None)


def story(room, assignment):
    record = room.commit(adjustments.history, assignment)
    return [(each.action, each.points_before, each.points_after, each.comment) for each in record]


def bars(room, assignment, user):
    scores = room.commit(gradebook.attempts, room.course, assignment, room.member(user))["scan"]
    return [score.barred for score in reversed(scores)]


def edit_problems(room, assignment, *problems):
    tasks = tuple(assignments.Task(problem=each, points=10) for each in problems)
    draft = assignment.model_copy(update={"tasks": tasks})
    return room.commit(
        overrides.save_keeping_excuses, room.course, draft, problems, assignment, room.instructor
    )


def running(room):
    submission_id = room.submit(room.one, None)
    room.commit(queue.claim, "worker", abilities(scan="v1"))
    return submission_id


def test_a_grade_set_by_hand_holds_until_it_is_cleared(room):
    week = room.assign()
    for _ in range(2):
        room.mark(
            week, room.one, "override", ["scan"], OverrideDraft(points=4.567, comment="Close.\r\nSee me.")
        )
    room.submit(room.one, timed())
    room.submit(room.one, None)

    line, _ = room.lines(week)
    assert (line.points, line.pending, line.cells[0].best.points) == (4.57, None, 10)
    assert line.cells[0].override.made_by == "instructor"
    assert room.commit(gradebook.totals, room.course, [week]) == {room.one.id: 4.57}

    for _ in range(2):
        room.mark(week, room.one, "clear", "scan")
    assert room.points(week) == [10, 0]
    assert story(room, week) == [("set", 0, 4.57, "Close.\nSee me."), ("cleared", 4.57, 10, "")]


def test_a_grade_outlasts_the_account_that_gave_it(room):
    week = room.assign()
    room.mark(week, room.one, "override", ["scan"], OverrideDraft(points=0))
    room.submit(room.one, timed())
    room.commit(lambda session: session.execute(delete(UserRow).filter_by(id=room.instructor.id)))

    (cell,) = room.lines(week)[0].cells
    assert (cell.points, cell.excused, cell.override.made_by) == (0, False, None)


def test_an_excused_problem_is_left_out_of_both_sides(room):
    week = room.assign(tasks=BOTH)
    room.submit(room.one, timed())
    room.submit(room.one, timed(), problem="sort")
    room.mark(week, room.one, "override", ["sort"], OverrideDraft(excused=True))
    room.mark(week, room.two, "override", week.problems, OverrideDraft(excused=True))

    assert [(each.points, each.possible, each.excused) for each in room.lines(week)] == [
        (10, 10, False),
        (0, 0, True),
    ]


@pytest.mark.parametrize(
    "fields",
    [{}, {"points": 1, "excused": True}, {"points": -1}, {"points": "nan"}, {"points": 1, "comment": "\0"}],
)
def test_a_senseless_override_is_refused(fields):
    with pytest.raises(ValidationError):
        OverrideDraft(**fields)


def test_only_a_learner_has_grades(room):
    with pytest.raises(CourseError, match="Only a learner"):
        room.mark(room.assign(), room.instructor, "clear", "scan")


def test_a_void_lets_the_next_best_count_in_that_assignment_alone(room):
    week, other = room.assign(late_percent=10), room.assign(title="Other")
    copied = room.submit(room.one, timed())
    room.submit(room.one, timed(), at="2026-03-11T12:00Z")

    for _ in range(2):
        room.mark(week, room.one, "set_void", copied, True, "Copied.")
    assert (room.points(week), room.points(other)) == ([9, 0], [10, 0])

    for _ in range(2):
        room.mark(week, room.one, "set_void", copied, False)
    assert story(room, week) == [("voided", 10, 9, "Copied."), ("restored", 9, 10, "")]


def test_nothing_counts_after_the_last_date_except_under_an_extension(room):
    week = room.assign(late_percent=0, closes_at="2026-03-12T18:00")
    three = room.enrol("learner-3")
    room.submit(room.one, timed(), at="2026-03-12T17:00:00Z")
    room.submit(room.two, timed(), at="2026-03-12T17:00:01Z")
    room.submit(three, None, at="2026-03-20T12:00Z")

    assert [(line.points, line.pending) for line in room.lines(week)] == [(10, None), (0, None), (0, None)]
    assert bars(room, week, room.two) == ["closed"]

    room.commit(assignments.extend, room.course, week, room.member(room.two), datetime(2026, 3, 13))
    assert room.points(week) == [10, 10, 0]

    with pytest.raises(CourseError, match="last date cannot come before"):
        room.assign(closes_at="2026-03-10T17:59")


def test_only_the_first_attempts_count_and_a_void_gives_one_back(room):
    week = room.assign(max_attempts=2, tasks=BOTH)
    first = room.submit(room.one, failed("a"))
    room.submit(room.one, BROKEN)
    room.submit(room.one, failed("a"), mode="run")
    room.commit(queue.cancel, room.submit(room.one, None))
    assert [cell.attempts_left for cell in room.lines(week)[0].cells] == [1, 2]

    room.commit(queue.cancel, running(room))
    room.submit(room.one, timed())
    assert (room.points(week), bars(room, week, room.one)) == ([0, 0], [None, None, None, "over_limit"])

    room.mark(week, room.one, "set_void", first, True)
    assert (room.points(week), room.lines(week)[0].cells[0].attempts_left) == ([10, 0], 0)


def test_a_suspension_uses_no_attempt(room):
    week = room.assign(max_attempts=1)
    running(room)

    room.commit(moderation.suspend, room.one)

    assert (room.lines(week)[0].cells[0].attempts_left, bars(room, week, room.one)) == (1, [])


@pytest.mark.parametrize(
    ("limit", "pending", "expected"),
    [(2, "withheld", [None, "over_limit", None]), (1, None, ["over_limit", "over_limit", None])],
)
def test_work_that_is_handed_in_later_pushes_out_none_that_counted(room, limit, pending, expected):
    week = room.assign(max_attempts=limit, due_at="2199-01-01T00:00")
    late = room.commit(users.add, "learner-3", Role.LEARNER, None)
    for _ in range(2):
        room.submit(late, failed("a"))
    room.list_on_roster(late)
    room.submit(late, partial(), at=None)
    assert (room.points(week)[2], room.lines(week)[2].pending) == (3.75, pending)

    room.commit(courses.join, late, room.course.join_code)

    assert (room.points(week)[2], bars(room, week, late)) == (3.75, expected)


def test_work_that_was_handed_in_is_not_pushed_out_by_later_work(room):
    week = room.assign(max_attempts=1, due_at="2199-01-01T00:00")
    late = room.commit(users.add, "learner-3", Role.LEARNER, None)
    room.submit(late, timed())
    room.commit(courses.join, late, room.course.join_code)

    room.submit(late, failed("a"), at=None)

    assert (room.points(week)[2], bars(room, week, late)) == (10, [None, "over_limit"])


@pytest.mark.parametrize("problems", [["sort"], ["scan", "sort"]], ids=["swapped", "added"])
def test_an_excuse_from_the_whole_assignment_covers_a_new_problem(room, problems):
    week = room.assign()
    room.mark(week, room.one, "override", ["scan"], OverrideDraft(excused=True))
    room.mark(week, room.two, "override", ["scan"], OverrideDraft(points=1))

    edited, _ = (edit_problems(room, week, *problems) for _ in range(2))

    assert [line.excused for line in room.lines(edited)] == [True, False]
    assert [each.action for each in room.commit(adjustments.history, edited) if each.problem == "sort"] == [
        "excused"
    ]


def test_an_excuse_from_a_part_covers_no_new_problem(room):
    week = room.assign(tasks=BOTH)
    room.mark(week, room.one, "override", ["scan"], OverrideDraft(excused=True))

    edited = edit_problems(room, week, "scan", "new")

    assert [cell.excused for cell in room.lines(edited)[0].cells] == [True, False]


def test_a_problem_that_is_taken_out_and_put_back_keeps_its_grade(room):
    week = room.assign(tasks=BOTH)
    room.submit(room.one, timed())
    room.mark(week, room.one, "override", ["sort"], OverrideDraft(excused=True))

    week = edit_problems(room, edit_problems(room, week, "sort"), "scan", "sort")

    assert [cell.grade for cell in room.lines(week)[0].cells] == [10, None]


def test_a_whole_excuse_covers_what_is_added_while_the_learner_is_away(room):
    week = room.assign()
    room.mark(week, room.one, "override", ["scan"], OverrideDraft(excused=True))
    room.remove(room.one)

    week = edit_problems(room, week, "scan", "sort")
    room.list_on_roster(room.one)

    assert [line.excused for line in room.lines(week)] == [True, False]


def test_one_that_is_cancelled_while_it_waits_again_uses_no_attempt(room):
    week, submission_id = room.assign(max_attempts=1), room.submit(room.one, None)
    room.commit(queue.abandon, room.commit(queue.claim, "worker", abilities(scan="v1")))

    room.commit(queue.cancel, submission_id)

    assert room.lines(week)[0].cells[0].attempts_left == 1


def test_a_submit_after_the_last_date_leaves_the_attempt_to_work_that_is_not_handed_in(room):
    week = room.assign(max_attempts=1, closes_at="2026-03-11T00:00")
    late = room.commit(users.add, "learner-3", Role.LEARNER, None)
    room.submit(late, timed())
    room.list_on_roster(late)
    room.submit(late, timed(), at=None)

    room.commit(courses.join, late, room.course.join_code)

    assert room.points(week)[2] == 10
