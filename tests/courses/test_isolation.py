"""Courses share learners, submissions and problems. What one's staff do moves no grade in another."""

import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from sqlalchemy import select, text

from app.courses import (
    assignments,
    courses,
    earlier_work,
    insights,
    member_changes,
    regrades,
    reviews,
    sources,
    terms,
)
from app.courses.leaving import remove_account
from app.courses.overrides import OverrideDraft
from app.courses.regrade_changes import changes
from store import submissions, uploads, users
from store.columns import now
from store.models import Role, SubmissionRow
from tests.courses.test_grades import BROKEN, time_the_model
from tests.store import uploading
from tests.store.results import failed, timed

FAR_OFF = "2199-01-01T00:00"


@pytest.fixture
def other(room):
    other = room.next_door()
    room.commit(courses.join, room.one, other.course.join_code)
    return other


def regrade(room, assignment, *results, version="v2"):
    """Returns what its preview showed."""
    problem = SimpleNamespace(slug="scan", version=version)
    started = room.commit(regrades.start, room.course, assignment, problem)
    for result in results:
        room.grade_next(result, version)

    ready = room.commit(regrades.find, assignment, started.id)
    preview = room.commit(changes, room.course, assignment, ready)
    room.commit(regrades.apply, room.course, assignment, ready, problem, room.instructor)
    return [(each.before, each.after) for each in (*preview.verdicts, *preview.grades)]


def archive(room):
    room.commit(terms.archive, room.course)
    room.course = room.commit(courses.whole, room.course.id)


def test_a_regrade_changes_only_its_own_assignment(room, other, database):
    week, theirs = room.assign(late_percent=0), other.assign(late_percent=0)
    work = room.submit(room.one, timed(), at=None)
    closed = room.assign(late_percent=0, closes_at=now())
    archive(other)

    regrade(room, week, failed("now"))
    set_later = room.assign(late_percent=0)

    assert [room.points(each)[0] for each in (week, closed, set_later)] == [0, 10, 10]
    assert other.points(theirs) == [10]
    assert room.commit(insights.of_assignment, other.course, theirs)[0].solved == 1
    assert next(sources.of_assignment(database, other.course, theirs, ["scan"], False)).verdict == "accepted"

    submission = room.commit(submissions.find, work, other.instructor)
    (place,) = room.commit(reviews.places, submission, other.instructor)
    assert (submission.result.verdict, place.score.verdict) == ("wrong_answer", "accepted")


def test_a_regrade_elsewhere_leaves_a_problem_done_here(room, other):
    room.submit(room.one, timed(), "2026-02-01T12:00Z")
    week, _ = room.assign(late_percent=0), other.assign(late_percent=0)
    room.submit(room.one, timed(), at=None)

    regrade(room, week, failed("now"))

    assert room.commit(earlier_work.uncounted, room.one.id) == {(week.id, "scan"): "too_early"}


def test_a_regrade_shows_no_change_for_a_learner_who_was_away_when_it_was_applied(room):
    week, problem = room.assign(), SimpleNamespace(slug="scan", version="v2")
    room.submit(room.one, failed(""))
    started = room.commit(regrades.start, room.course, week, problem)
    room.grade_next(timed(), "v2")
    room.remove(room.one)

    room.commit(
        regrades.apply,
        room.course,
        week,
        room.commit(regrades.find, week, started.id),
        problem,
        room.instructor,
    )
    room.list_on_roster(room.one)

    shown = room.commit(changes, room.course, week, room.commit(regrades.find, week, started.id))
    assert (shown.verdicts, room.points(week)) == ((), [0, 0])


def test_each_course_goes_by_its_own_latest_regrade(room, other):
    week, theirs = room.assign(late_percent=0), other.assign(late_percent=0)
    room.submit(room.one, failed(""), at=None)

    assert regrade(room, week, timed()) == [("wrong_answer", "accepted"), (0, 10)]
    assert regrade(other, theirs, timed()) == [("wrong_answer", "accepted"), (0, 10)]
    assert regrade(room, week, failed(""), version="v3") == [("accepted", "wrong_answer"), (10, 0)]
    assert (room.points(week)[0], other.points(theirs)) == (0, [10])

    room.commit(assignments.remove, week)
    assert other.points(theirs) == [10]


@pytest.mark.parametrize("setting", ["cluster"])
def test_two_regrades_that_are_applied_at_once_both_hold(room, other, database):
    week, theirs = room.assign(late_percent=0), other.assign(late_percent=0)
    room.submit(room.one, failed(""), at=None)
    problem = SimpleNamespace(slug="scan", version="v2")

    def prepare(room, assignment):
        started = room.commit(regrades.start, room.course, assignment, problem)
        room.grade_next(timed(), "v2")
        ready = room.commit(regrades.find, assignment, started.id)
        return room.course, assignment, ready, problem, room.instructor

    first, second = prepare(room, week), prepare(other, theirs)
    waits = text("SELECT count(*) FROM pg_locks WHERE NOT granted")
    with ThreadPoolExecutor(1) as pool, database.transaction() as session:
        regrades.apply(session, *first)
        rival = pool.submit(room.commit, regrades.apply, *second)
        while not session.scalar(waits) and not rival.done():
            time.sleep(0.01)

    rival.result()
    assert (room.points(week)[0], other.points(theirs)) == (10, [10])


def test_a_regrade_elsewhere_does_not_choose_the_gpu_for_one_here(room, other):
    week, theirs = room.assign(late_percent=0), other.assign(late_percent=0)
    room.submit(room.one, result := timed(), at=None)
    regrade(room, week, failed(""))

    other.commit(regrades.start, other.course, theirs, SimpleNamespace(slug="scan", version="v2"))

    wanted = select(SubmissionRow.wanted_gpu).filter_by(status="queued")
    assert room.commit(lambda session: session.scalar(wanted)) == result.timing.gpu


def test_a_regrade_elsewhere_uses_no_attempt_here_even_once_it_is_deleted(room, other):
    week, theirs = room.assign(late_percent=0), other.assign(late_percent=0, max_attempts=1)
    for result in (BROKEN, timed()):
        room.submit(room.one, result, at=None)

    regrade(room, week, failed(""), timed())
    room.commit(assignments.remove, week)

    assert other.points(theirs) == [10]


def test_a_new_time_of_the_work_or_the_model_counts_only_where_it_is_regraded(room, other):
    rules = {"late_percent": 0, "speed_percent": 100, "speed_ratio": 1}
    week, theirs = room.assign(**rules), other.assign(**rules)
    room.submit(room.one, timed(20), at=None)
    time_the_model(room, 10)
    time_the_model(room, 5, source="a faster model")
    assert (room.points(week)[0], other.points(theirs)) == (5, [5])

    assert regrade(room, week, timed(25), version="v1") == [(5, 2)]
    assert (room.points(week)[0], other.points(theirs)) == (2, [5])


def test_a_void_stays_in_its_assignment(room, other):
    week, theirs = room.assign(late_percent=0), other.assign(late_percent=0)
    room.mark(week, room.one, "set_void", room.submit(room.one, timed(), at=None), True)

    assert (room.points(week)[0], other.points(theirs)) == (0, [10])


def test_a_backdated_assignment_takes_no_work_that_was_handed_in_elsewhere(room):
    room.submit(room.one, timed())
    other = room.next_door()
    room.commit(courses.join, room.one, other.course.join_code)
    theirs = other.assign()

    room.assign()
    room.commit(courses.join, room.one, other.course.join_code)

    assert other.points(theirs) == [10]


@pytest.mark.parametrize("how", ["assignment", "learner"])
def test_work_stays_its_first_courses_when_that_drops_it(room, how):
    week, work = room.assign(), room.submit(room.one, timed())
    other = room.next_door()
    room.commit(courses.join, room.one, other.course.join_code)
    theirs = other.assign()

    room.commit(assignments.remove, week) if how == "assignment" else room.remove(room.one)

    assert (other.points(theirs), other.can_read(work)) == ([0], False)


@pytest.mark.parametrize("leaver", ["kept", "duplicate"])
def test_removing_a_merged_account_keeps_the_grades_that_cannot_be_improved(room, database, leaver):
    gone, stays = (room.one, room.two) if leaver == "kept" else (room.two, room.one)
    kept = room.commit(member_changes.merge, room.course.id, room.member(room.one), room.two.id)
    past, extended, marked = room.assign(), room.assign(speed_percent=50), room.assign(due_at=FAR_OFF)
    room.commit(assignments.extend, room.course, extended, kept, now().replace(year=2199, day=1))
    room.mark(marked, room.one, "override", ["scan"], OverrideDraft(points=0))
    room.submit(gone, timed())

    remove_account(database, gone)
    assert [room.points(each) for each in (past, extended, marked)] == [[10], [0], [0]]

    room.submit(stays, timed(), at=None)
    assert [room.points(each) for each in (past, extended, marked)] == [[10], [5], [0]]


def test_removing_a_merged_account_moves_no_grade_in_an_archived_course(room, database):
    three = room.enrol("learner-3")
    for duplicate in (room.two, three):
        room.commit(member_changes.merge, room.course.id, room.member(room.one), duplicate.id)
    week = room.assign(due_at=FAR_OFF)
    room.submit(room.one, timed())
    archive(room)

    remove_account(database, room.one)

    assert room.points(week) == [10]


def test_removing_the_author_of_a_withdrawn_problem_keeps_the_credit_for_speed(room, database):
    author = room.commit(users.add, "author", Role.ADMIN, None)
    room.commit(uploading.add, author, slug="scan")
    upload = room.commit(uploads.find, room.commit(uploading.verify), author)
    week = room.assign(speed_percent=100, speed_ratio=1)
    room.submit(room.one, timed(20))
    time_the_model(room, 10)
    room.commit(uploads.withdraw, upload)

    remove_account(database, author)

    assert room.points(week) == [5, 0]
