from datetime import datetime

import pytest

from app.courses import assignments, courses, homework, members, roster, terms
from app.courses.errors import CourseError
from app.courses.roster_file import Person, Roster
from app.courses.terms import AssignmentCopy, CourseCopy
from app.courses.times import local, shifted
from store import submissions, users
from store.course_tables import CourseRole
from tests.store.results import timed


def on_clock(moment, time_zone="Europe/Berlin"):
    return f"{local(moment, time_zone):%a %F %H:%M}"


def archive(room):
    room.commit(terms.archive, room.course)
    room.course = room.commit(courses.find, room.course.id, room.instructor)


@pytest.mark.parametrize(
    ("moment", "days", "expected"),
    [
        ("2026-03-10T23:59+01:00", 182, "2026-09-08T23:59+02:00"),
        ("2026-09-08T23:59+02:00", -182, "2026-03-10T23:59+01:00"),
        ("2026-03-22T02:30+01:00", 7, "2026-03-29T03:30+02:00"),
        ("2026-10-18T02:30+02:00", 7, "2026-10-25T02:30+02:00"),
    ],
)
def test_a_shifted_time_keeps_its_hour_across_a_clock_change(moment, days, expected):
    moved = shifted(datetime.fromisoformat(moment), days, "Europe/Berlin", "Europe/Berlin")

    assert moved == datetime.fromisoformat(expected)


def test_a_copy_has_the_assignments_and_none_of_the_people(room):
    tasks = [{"problem": "sort", "points": 3, "unlisted": True}, {"problem": "scan", "points": 7}]
    first = room.assign(tasks=tasks, late_percent=20, speed_percent=30, interpreter_counts=False)
    room.assign(title="Week 5", opens_at="2026-03-28T08:00", due_at="2026-04-07T18:00")
    room.commit(assignments.extend, room.course, first, room.member(room.one), datetime(2026, 3, 20))

    copy = room.commit(terms.copy_course, room.course, room.instructor, CourseCopy(name="II", shift_days=210))
    one, five = room.commit(assignments.of_course, copy)

    assert [on_clock(moment) for each in (one, five) for moment in (each.opens_at, each.due_at)] == [
        "Sun 2026-09-27 08:00",
        "Tue 2026-10-06 18:00",
        "Sat 2026-10-24 08:00",
        "Tue 2026-11-03 18:00",
    ]
    own = {"id", "opens_at", "due_at"}
    assert one.model_dump(exclude=own) == first.model_dump(exclude=own)
    assert room.commit(assignments.extensions, one) == {}
    assert [member.account for member in room.commit(members.of_course, copy.id)] == ["instructor"]
    assert copy.join_code != room.course.join_code
    assert room.commit(assignments.find, room.course, first.id) == first


def test_a_copy_that_fails_leaves_no_course(room):
    room.assign()

    with pytest.raises(CourseError, match="year"):
        room.commit(terms.copy_course, room.course, room.instructor, CourseCopy(name="I", shift_days=-20_000))
    assert room.commit(courses.of_user, room.instructor) == [room.course]


def test_an_assignment_is_copied_only_into_an_open_course_of_ones_own(room):
    assignment, other = room.assign(), room.next_door()
    wanted = AssignmentCopy(shift_days=7, course_id=other.course.id)

    def copy():
        return room.commit(terms.copy_assignment, room.course, assignment, room.instructor, wanted)[1]

    room.commit(members.add_staff, other.course.id, room.instructor, CourseRole.ASSISTANT)
    with pytest.raises(CourseError, match="You teach no course"):
        copy()

    room.commit(members.add_staff, other.course.id, room.instructor, CourseRole.INSTRUCTOR)
    assert on_clock(copy().due_at, "UTC") == "Tue 2026-03-17 18:00"

    archive(other)
    with pytest.raises(CourseError, match="archived"):
        copy()


def test_an_archived_course_keeps_its_grades_and_takes_no_more_work(room):
    assignment, code = room.assign(late_percent=0), room.course.join_code
    earlier = room.submit(room.one, timed())
    archive(room)
    later = room.submit(room.two, timed(), at=None)
    archive(room)

    assert [(line.points, line.pending) for line in room.lines(assignment)] == [(10, None), (0, None)]
    assert (room.can_read(earlier), room.can_read(later)) == (True, False)
    assert room.commit(homework.of_problem, room.two, "scan") == []
    assert room.commit(homework.progress, room.two) == {"scan": "solved"}
    with pytest.raises(CourseError):
        room.commit(courses.join, room.two, code)

    room.commit(terms.restore, room.course)
    assert room.points(assignment) == [10, 10]


def test_deleting_a_course_leaves_the_learners_their_work(room):
    room.assign()
    other, submission = room.next_door(), room.submit(room.one, timed())
    only_here, also_there = Person(2, "only-here", "", ""), Person(3, "also-there", "", "")
    room.commit(roster.carry_out, room.course.id, Roster((only_here, also_there), ()))
    room.commit(roster.carry_out, other.course.id, Roster((also_there,), ()))

    with pytest.raises(CourseError, match="Archive it first"):
        room.commit(terms.remove, room.course)
    archive(room)
    room.commit(terms.remove, room.course)

    assert room.commit(courses.of_user, room.instructor) == []
    assert room.commit(submissions.find, submission, room.one).result.verdict == "accepted"
    assert room.commit(users.find, "only-here") is None
    assert other.member(room.commit(users.find, "also-there")).invited
