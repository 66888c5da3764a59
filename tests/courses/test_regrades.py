from types import SimpleNamespace

import pytest

from app.courses import adjustments, assignments, courses, members, regrades
from app.courses.errors import CourseError
from app.courses.overrides import OverrideDraft
from app.courses.regrade_changes import changes
from grader.results import Device, Result
from store import heartbeats, history, leaderboard, model_times, queue, regrade_copies, submissions
from store.models import SubmissionRow
from tests.store.abilities import VIRTUAL_GPU, abilities
from tests.store.results import failed, timed

MENDED = SimpleNamespace(slug="scan", version="v2")
BROKEN = Result(verdict="internal_error", summary="", device=None)


class Run:
    """The first learner was wrongly accepted, and the second wrongly rejected."""

    def __init__(self, room, problem=MENDED):
        self.room, self.problem = room, problem
        self.assignment = room.assign(late_percent=50)
        self.ids = [room.submit(room.one, timed()), room.submit(room.two, failed(""), "2026-03-11T12:00Z")]
        self.id = room.commit(regrades.start, room.course, self.assignment, problem).id

    @property
    def regrade(self):
        return self.room.commit(regrades.find, self.assignment, self.id)

    def grade(self, *results):
        return [self.room.grade_next(result, self.problem.version) for result in results]

    def apply(self):
        self.room.commit(
            regrades.apply,
            self.room.course,
            self.assignment,
            self.regrade,
            self.problem,
            self.room.instructor,
        )

    def submission(self, number):
        return self.room.commit(submissions.find, self.ids[number], self.room.instructor)


def test_a_regrade_shows_its_changes_and_makes_them_only_when_applied(room):
    run = Run(room)
    with pytest.raises(CourseError, match="still running"):
        run.apply()

    jobs = run.grade(failed("now"), timed(20))
    preview = room.commit(changes, room.course, run.assignment, run.regrade)

    assert [job.source for job in jobs] == ["by learner-1", "by learner-2"]
    assert [(each.before, each.after) for each in preview.verdicts] == [
        ("accepted", "wrong_answer"),
        ("wrong_answer", "accepted"),
    ]
    assert [(each.before, each.after) for each in preview.grades] == [(10, 0), (0, 5)]
    assert room.points(run.assignment) == [10, 0]
    assert room.commit(leaderboard.boards, "scan", "v2") == ()

    ready = run.regrade
    for _ in range(2):
        room.commit(regrades.apply, room.course, run.assignment, ready, MENDED, room.instructor)

    (earlier,) = room.commit(regrade_copies.earlier_results, run.submission(0))
    (board,) = room.commit(leaderboard.boards, "scan", "v2")
    assert room.points(run.assignment) == [0, 5]
    assert (earlier.result, earlier.problem_version) == (timed(), "v1")
    assert (run.submission(0).result, run.submission(0).problem_version) == (failed("now"), "v2")
    assert [entry.user for entry in board.entries] == ["learner-2"]
    assert room.commit(history.progress, room.one) == {"scan": "tried"}


def test_a_copy_has_the_seed_of_its_original(room):
    assignment = room.assign()
    room.submit(room.one, None)
    original = room.grade_next(timed())

    room.commit(regrades.start, room.course, assignment, MENDED)

    assert room.grade_next(timed(), "v2").seed == original.seed


def test_a_regrade_waits_behind_live_submissions_and_is_in_no_list(room):
    run = Run(room, SimpleNamespace(slug="scan", version="v1"))
    live = [room.submit(room.one, None, "2099-01-01T00:00Z") for _ in range(2)]

    assert room.commit(submissions.find, live[0], room.one).queue_position == 1
    assert [job.submission_id for job in run.grade(timed(), timed())] == live
    assert len(room.commit(history.recent, room.instructor, 10, everyone=True)) == 4


def test_a_time_that_is_now_wrong_leaves_the_board_and_a_failure_of_ours_changes_nothing(room):
    run = Run(room, SimpleNamespace(slug="scan", version="v1"))
    run.grade(failed(""), BROKEN)

    run.apply()

    assert run.regrade.failed == 1
    assert room.commit(leaderboard.boards, "scan", "v1") == ()
    assert run.submission(1).result == failed("")
    assert room.commit(regrade_copies.earlier_results, run.submission(1)) == []


def test_each_grade_that_a_regrade_changes_is_recorded(room):
    other = room.next_door()
    room.commit(courses.join, room.one, other.course.join_code)
    elsewhere, week = other.assign(late_percent=0), room.assign(late_percent=0)
    for learner in (room.one, room.two):
        room.submit(learner, timed(), at=None)
    room.mark(week, room.two, "override", ["scan"], OverrideDraft(points=7))

    started = room.commit(regrades.start, room.course, week, MENDED)
    for _ in range(2):
        room.grade_next(failed("now"), "v2")

    def shown():
        found = room.commit(changes, room.course, week, room.commit(regrades.find, week, started.id))
        return found.regrade, [(each.learner.account, each.before, each.after) for each in found.grades]

    ready, foreseen = shown()
    room.commit(regrades.apply, room.course, week, ready, MENDED, room.instructor)

    assert foreseen == shown()[1] == [("learner-1", 10, 0)]
    (entry,) = room.commit(adjustments.history, week, [room.member(room.one)])
    assert (entry.action, entry.points_before, entry.points_after) == ("regraded", 10, 0)
    assert entry.made_by == "instructor"
    assert room.commit(adjustments.history, elsewhere) == []


def test_regrading_what_the_platform_failed_on_pushes_out_no_later_attempt(room):
    week = room.assign(max_attempts=1)
    room.submit(room.one, BROKEN)
    room.submit(room.one, timed())

    started = room.commit(regrades.start, room.course, week, MENDED)
    room.grade_next(failed("now"), "v2")
    room.grade_next(timed(), "v2")
    ready = room.commit(regrades.find, week, started.id)
    room.commit(regrades.apply, room.course, week, ready, MENDED, room.instructor)

    assert room.points(week) == [10, 0]


def test_a_regrade_of_an_outdated_version_cannot_be_applied(room):
    run = Run(room)
    run.grade(failed(""), timed())

    with pytest.raises(CourseError, match="has changed since"):
        room.commit(
            regrades.apply,
            room.course,
            run.assignment,
            run.regrade,
            SimpleNamespace(slug="scan", version="v3"),
            room.instructor,
        )


def test_discarding_empties_the_queue_and_allows_another(room):
    run = Run(room)
    with pytest.raises(CourseError, match="already has a regrade"):
        room.commit(regrades.start, room.course, run.assignment, MENDED)

    room.commit(regrades.discard, run.regrade)

    assert room.commit(queue.claim, "worker", abilities(scan="v2")) is None
    assert room.points(run.assignment) == [10, 0]
    assert room.commit(regrades.start, room.course, run.assignment, MENDED).submissions == 2


def test_what_has_left_the_assignment_keeps_its_result(room):
    run = Run(room)
    run.grade(failed(""), timed())
    room.commit(members.remove, room.course.id, room.member(room.one), room.instructor)

    run.apply()

    assert room.commit(submissions.find, run.ids[0], room.one).result == timed()
    assert run.submission(1).result == timed()


def test_timed_work_is_regraded_on_its_own_model_of_gpu(room):
    assignment = room.assign()
    room.submit(room.one, timed())
    room.commit(heartbeats.beat, "laptop", abilities(VIRTUAL_GPU, scan="v2"))
    with pytest.raises(CourseError, match="no worker with one"):
        room.commit(regrades.start, room.course, assignment, MENDED)

    room.commit(heartbeats.beat, "h200", abilities(scan="v2"))
    room.commit(regrades.start, room.course, assignment, MENDED)

    assert room.commit(queue.claim, "a100", abilities(Device(kind="gpu", name="A100"), scan="v2")) is None
    assert room.commit(queue.claim, "h200", abilities(scan="v2")).source == "by learner-1"


def test_a_regrade_waits_for_what_was_queued_before_the_mending_and_then_includes_it(room):
    assignment = room.assign()
    waiting = room.submit(room.one, None)
    with pytest.raises(CourseError, match="still waiting"):
        room.commit(regrades.start, room.course, assignment, MENDED)

    room.commit(queue.turn_away, SubmissionRow.id == waiting, BROKEN)

    assert room.lines(assignment)[0].cells[0].ungraded == 1
    assert room.commit(regrades.start, room.course, assignment, MENDED).submissions == 1


def test_the_virtual_gpu_never_regrades_a_class_that_had_a_gpu(room):
    Run(room)

    assert room.commit(queue.claim, "laptop", abilities(VIRTUAL_GPU, scan="v2")) is None


def test_a_regrade_is_ready_only_once_the_model_is_timed(room):
    run = Run(room)
    run.grade(timed(), timed())
    room.commit(model_times.request, model_times.Setting("scan", "v2", "triton", "H200"), "model")
    assert run.regrade.stage == "running"

    run.grade(timed())
    assert run.regrade.stage == "ready"


def test_deleting_the_assignment_ends_its_regrade(room):
    room.commit(assignments.remove, Run(room).assignment)

    assert room.commit(queue.claim, "worker", abilities(scan="v2")) is None
