"""What a course keeps of its members, and which of their work it gets."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from app.courses import courses, earlier_work, homework, members
from store import users
from store.course_tables import CourseRole
from store.models import Role
from tests.store.results import timed

FAR_OFF = "2199-01-01T00:00"


def join(room, user):
    room.commit(courses.join, user, room.course.join_code)


def roster(room, user):
    room.list_on_roster(user)


@pytest.fixture
def stranger(commit):
    return commit(users.add, "stranger", Role.LEARNER, None)


@pytest.mark.parametrize("come_back", [join, roster])
def test_a_learner_who_returns_has_their_name_id_and_points(room, come_back):
    other = room.next_door()
    join(other, room.one)
    room.list_on_roster(room.one, "Learner One", "007")
    assignment, _ = room.assign(due_at=FAR_OFF), other.assign(due_at=FAR_OFF)
    room.submit(room.one, timed(), at=None)
    before = room.lines(assignment)

    for _ in range(2):
        room.remove(room.one)
        assert room.commit(courses.find, room.course.id, room.one) is None
        assert room.points(assignment) == [0]

        come_back(room, room.one)
        assert room.lines(assignment) == before

    assert [(line.learner.name, line.learner.student_id, line.points) for line in before] == [
        ("Learner One", "007", 10),
        ("learner-2", "", 0),
    ]


def test_work_from_before_two_courses_stays_with_the_first_after_a_removal(room):
    other = room.next_door()
    here, there = room.assign(), other.assign()
    room.submit(room.one, timed())
    join(other, room.one)

    room.remove(room.one)
    join(room, room.one)

    assert (room.points(here), other.points(there)) == ([10, 0], [0])
    assert room.commit(earlier_work.uncounted, room.one.id) == {(there.id, "scan"): "elsewhere"}


def test_a_removed_instructor_returns_by_the_code_as_a_learner(room):
    colleague = room.commit(users.add, "colleague", Role.INSTRUCTOR, None)
    room.commit(members.add_staff, room.course.id, colleague, CourseRole.INSTRUCTOR)
    room.remove(colleague)

    join(room, colleague)

    assert room.member(colleague).role == "learner"


def test_removing_and_returning_can_each_be_asked_several_times_at_once(room):
    room.list_on_roster(room.one, "Learner One")
    member = room.member(room.one)

    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(lambda _: room.commit(members.remove, room.course.id, member, room.instructor), range(4))
        )
        list(pool.map(lambda _: join(room, room.one), range(4)))

    assert room.member(room.one) == member


def test_an_instructor_reads_only_what_their_present_learners_sent_to_an_assignment(room, stranger):
    colleague = room.commit(users.add, "colleague", Role.INSTRUCTOR, None)
    room.commit(members.add_staff, room.course.id, colleague, CourseRole.INSTRUCTOR)
    room.assign()
    sent = [
        room.submit(author, timed(), at=None, problem=problem)
        for author in (room.one, room.two, stranger, colleague)
        for problem in ("scan", "sort")
    ]
    room.remove(room.two)

    assert list(filter(room.can_read, sent)) == sent[:1]


@pytest.mark.parametrize(
    "agree", [join, lambda room, user: room.commit(members.share_earlier_work, room.course.id, user)]
)
def test_a_roster_and_a_backdated_assignment_reach_earlier_work_only_if_its_author_agrees(
    room, stranger, agree
):
    earlier = room.submit(stranger, timed())
    roster(room, stranger)
    assignment = room.assign()

    assert not room.can_read(earlier)
    assert room.points(assignment) == [0, 0, 0]
    assert [line.pending for line in room.lines(assignment)] == [None, None, "withheld"]
    assert room.commit(earlier_work.uncounted, stranger.id) == {(assignment.id, "scan"): "withheld"}

    agree(room, stranger)

    assert room.can_read(earlier)
    assert room.points(assignment) == [0, 0, 10]
    assert room.lines(assignment)[2].pending is None


def test_a_moment_on_the_roster_does_not_reach_the_work_that_follows_it(room, stranger):
    room.assign()
    roster(room, stranger)
    while_in = room.submit(stranger, timed(), at=None)
    room.remove(stranger)
    while_out = room.submit(stranger, timed(), at=None)
    roster(room, stranger)

    assert (room.can_read(while_in), room.can_read(while_out)) == (True, False)


def test_a_roster_does_not_take_earlier_work_from_the_course_that_its_author_then_joins(room, stranger):
    other = room.next_door()
    room.submit(stranger, timed())
    roster(other, stranger)
    join(room, stranger)

    assert (other.points(other.assign()), room.points(room.assign())) == ([0], [0, 0, 10])


def test_a_problem_is_not_solved_while_an_assignment_needs_it_submitted_again(room):
    def shown():
        reasons = [each.uncounted for each in room.commit(homework.of_problem, room.one, "scan")]
        return room.commit(homework.progress, room.one), reasons

    room.submit(room.one, timed(), "2026-02-01T12:00Z")
    room.assign(opens_at="2198-01-01T00:00", due_at=FAR_OFF)
    assert shown() == ({"scan": "solved"}, [])

    room.assign()
    assert shown() == ({"scan": "tried"}, ["too_early"])

    room.submit(room.one, timed())
    assert shown() == ({"scan": "solved"}, [None])
