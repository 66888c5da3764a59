from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from app.courses import (
    assignments,
    courses,
    earlier_work,
    gradebook,
    homework,
    insights,
    listing,
    member_changes,
    members,
    roster,
)
from app.courses.errors import CourseError
from app.courses.member_changes import MemberChange
from app.courses.overrides import Marking, OverrideDraft
from app.courses.roster_file import Person, Roster
from store import moderation, submissions, users
from store.columns import now
from store.course_tables import CourseRole
from tests.store.results import failed, timed

TWO_TASKS = [{"problem": "scan", "points": 10}, {"problem": "sort", "points": 5}]


def change(room, user, **fields):
    wanted = MemberChange(**fields)
    return room.commit(member_changes.change, room.course.id, room.member(user), wanted, room.instructor)


def merge(room, kept, duplicate):
    return room.commit(member_changes.merge, room.course.id, room.member(kept), duplicate.id)


def mark(room, assignment, user, action, *arguments):
    member = room.member(user)
    room.commit(
        lambda session: action(Marking(session, room.course, assignment, member, room.instructor), *arguments)
    )


def test_a_change_touches_only_what_it_names_and_only_this_course(room):
    other = room.next_door()
    other.list_on_roster(room.one, "Elsewhere", "9")
    room.list_on_roster(room.one, "Lerner One", "001")

    changed = change(room, room.one, full_name="  Learner One ")

    assert (changed.full_name, changed.student_id, changed.role) == ("Learner One", "001", "learner")
    assert change(room, room.one, student_id="").student_id == ""
    assert other.member(room.one).full_name == "Elsewhere"


@pytest.mark.parametrize(
    "fields", [{"full_name": "a\0b"}, {"full_name": "x" * 201}, {"student_id": "1" * 65}]
)
def test_details_that_no_roster_could_give_are_refused(fields):
    with pytest.raises(ValidationError):
        MemberChange(**fields)


def test_members_are_in_order_whatever_their_accents(room):
    for user, name in ((room.one, "Émile"), (room.two, "Eva"), (room.enrol("third"), "Đorđe")):
        change(room, user, full_name=name)

    listed = room.commit(members.of_course, room.course.id, CourseRole.LEARNER)
    assert [member.name for member in listed] == ["Đorđe", "Émile", "Eva"]


def test_an_assistant_reads_the_learners_work_only_while_they_are_one(room):
    assignment, work = room.assign(), room.submit(room.two, timed())

    change(room, room.one, role="assistant")
    room.commit(courses.join, room.one, room.course.join_code)
    room.list_on_roster(room.one)
    assert room.commit(submissions.find, work, room.one)
    assert [line.learner.account for line in room.lines(assignment)] == ["learner-2"]

    room.remove(room.one)
    assert not room.commit(courses.join, room.one, room.course.join_code).staff
    assert room.commit(submissions.find, work, room.one) is None


def test_a_role_that_someone_cannot_have_is_refused(room):
    room.commit(roster.carry_out, room.course.id, Roster((Person(2, "unused", "", ""),), ()))
    refused = [
        (room.one, "instructor", "No instructor"),
        (room.instructor, "assistant", "another instructor"),
        (room.commit(users.find, "unused"), "assistant", "use their link"),
    ]

    for user, role, words in refused:
        before = room.member(user)
        with pytest.raises(CourseError, match=words):
            change(room, user, role=role, full_name="Changed")
        assert room.member(user) == before


def test_merged_accounts_have_one_line_with_the_work_of_both(room):
    assignment, extension = room.assign(tasks=TWO_TASKS), datetime(2026, 3, 20, tzinfo=UTC)
    room.list_on_roster(room.one, "Learner One")
    room.list_on_roster(room.two, "L. One", "001")
    room.commit(assignments.extend, room.course, assignment, room.member(room.two), extension)
    first = room.submit(room.one, timed(), problem="sort")
    room.submit(room.one, failed(""))

    kept = merge(room, room.one, room.two)
    room.submit(room.two, timed(), at="2026-03-15T12:00Z")

    (line,) = room.lines(assignment)
    assert (kept.full_name, kept.student_id, kept.merged) == (
        "Learner One",
        "001",
        {room.two.id: "learner-2"},
    )
    assert (line.learner, line.points, line.due_at, line.cells[0].attempts) == (kept, 15, extension, 2)
    assert room.commit(gradebook.totals, room.course, [assignment]) == {room.one.id: 15}
    assert room.commit(gradebook.sheet_for, room.course, assignment, room.two).lines == (line,)
    assert room.commit(homework.of_problem, room.one, "scan")[0].due_at == extension

    scan, _ = room.commit(insights.of_assignment, room.course, assignment)
    assert (scan.learners, scan.tried, scan.solved) == (1, 1, 1)
    assert room.commit(submissions.find, first, room.two).author == room.one
    assert merge(room, room.one, room.two) == kept


def test_merged_accounts_share_their_attempts(room):
    assignment = room.assign(max_attempts=1)
    room.submit(room.one, failed(""))
    room.submit(room.two, timed())

    merge(room, room.one, room.two)

    assert room.points(assignment) == [0]


def test_the_limit_on_attempts_holds_for_both_accounts_during_an_extension(room):
    assignment = room.assign(max_attempts=1)
    kept = merge(room, room.one, room.two)
    assert not room.commit(listing.limits_attempts, room.two, "scan")

    room.commit(assignments.extend, room.course, assignment, kept, now() + timedelta(days=1))
    assert room.commit(listing.limits_attempts, room.two, "scan")


def test_a_void_outlasts_the_account_that_its_author_was_merged_into(room):
    assignment, work = room.assign(), room.submit(room.two, timed())
    merge(room, room.one, room.two)
    room.mark(assignment, room.one, "set_void", work, True)

    room.commit(moderation.remove, room.one)

    assert room.points(assignment) == [0]


def test_a_merge_reaches_nothing_outside_the_course(room):
    other = room.next_door()
    room.assign()
    other.list_on_roster(room.one)
    room.commit(courses.join, room.two, other.course.join_code)
    theirs = other.assign(tasks=TWO_TASKS[1:])
    work = room.submit(room.two, timed(), problem="sort")

    merge(room, room.one, room.two)

    assert other.points(theirs) == [0, 5]
    assert room.commit(submissions.find, work, room.one) is None


def test_separating_gives_each_account_its_own_grades_back(room):
    assignment = room.assign(tasks=TWO_TASKS)
    room.submit(room.one, timed())
    work = room.submit(room.two, timed())
    mark(room, assignment, room.two, Marking.override, ["sort"], OverrideDraft(points=2))

    kept = merge(room, room.one, room.two)
    mark(room, assignment, room.one, Marking.set_void, work, True)
    assert room.points(assignment) == [12]

    room.commit(member_changes.separate, room.course.id, kept)
    assert room.points(assignment) == [10, 2]


def test_borrowed_details_go_back_when_the_accounts_are_separated(room):
    room.list_on_roster(room.two, "L. Two", "002")

    kept = merge(room, room.one, room.two)
    change(room, room.one, full_name=kept.full_name, student_id=kept.student_id)
    room.list_on_roster(room.one, "L. One")

    room.commit(member_changes.separate, room.course.id, kept)

    details = [(member.full_name, member.student_id) for member in map(room.member, (room.one, room.two))]
    assert details == [("L. One", ""), ("L. Two", "002")]


@pytest.mark.parametrize("returning", ["one", "two"])
def test_a_merged_learner_who_returns_has_their_whole_line(room, returning):
    assignment = room.assign()
    room.list_on_roster(room.two, "L. Two", "002")
    room.submit(room.two, timed())
    kept = merge(room, room.one, room.two)
    room.remove(room.one)

    room.list_on_roster(getattr(room, returning))

    assert [(line.learner, line.points) for line in room.lines(assignment)] == [(kept, 10)]


def test_a_roster_brings_back_a_merged_account_that_was_never_used(room):
    listed = Roster((Person(2, "unused", "L. One", "001"),), ())
    room.commit(roster.carry_out, room.course.id, listed)
    kept = merge(room, room.one, room.commit(users.find, "unused"))
    room.remove(room.one)

    plan = room.commit(roster.carry_out, room.course.id, listed)

    assert (plan.invitations, room.member(room.one)) == ((), kept)


def test_a_problem_is_not_owed_once_a_merged_account_has_solved_it(room):
    assignment = room.assign()
    room.submit(room.one, timed(), "2026-02-01T12:00Z")
    room.submit(room.two, timed())
    assert room.commit(earlier_work.uncounted, room.one.id) == {(assignment.id, "scan"): "too_early"}

    merge(room, room.two, room.one)

    assert room.commit(earlier_work.uncounted, room.one.id) == {}


@pytest.mark.parametrize(("is_undone", "points"), [(False, 3), (True, 7)])
def test_of_two_accounts_grades_by_hand_the_newest_in_force_holds_and_clearing_ends_both(
    room, is_undone, points
):
    assignment = room.assign()
    mark(room, assignment, room.two, Marking.override, ["scan"], OverrideDraft(points=7))
    mark(room, assignment, room.one, Marking.override, ["scan"], OverrideDraft(points=3))
    if is_undone:
        mark(room, assignment, room.one, Marking.clear, "scan")

    merge(room, room.one, room.two)
    assert room.points(assignment) == [points]

    mark(room, assignment, room.one, Marking.clear, "scan")
    assert room.points(assignment) == [0]


def test_a_roster_does_not_bring_a_merged_account_back(room):
    merge(room, room.one, room.two)
    listing = Roster((Person(2, "learner-2", "Learner One", "001"),), ())

    plan = room.commit(roster.carry_out, room.course.id, listing)

    assert ([step.action for step in plan.steps], plan.not_listed) == (["update"], ())
    (learner,) = room.commit(members.of_course, room.course.id, CourseRole.LEARNER)
    assert (learner.account, learner.student_id) == ("learner-1", "001")


def test_merges_do_not_chain_and_end_with_the_membership(room):
    third = room.enrol("third")
    merge(room, room.one, room.two)
    for duplicate in (room.two, third, room.instructor):
        with pytest.raises(CourseError):
            merge(room, third, duplicate)

    assert merge(room, third, room.one).user_ids == (third.id, room.one.id, room.two.id)

    room.remove(third)
    assert [room.member(user) for user in (third, room.one, room.two)] == [None] * 3
