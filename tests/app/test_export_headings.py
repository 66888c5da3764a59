"""An LMS finds a column by its heading, so an assignment's must not depend on what happens to another."""

import csv

import pytest

from app.courses import assignments, courses, exports
from app.courses.assignments import AssignmentDraft
from app.courses.courses import CourseDraft
from app.courses.exports import Format
from store import users
from store.models import Role


@pytest.fixture
def course(commit):
    teacher = commit(users.add, "instructor-1", Role.INSTRUCTOR, None)
    return commit(courses.create, teacher, CourseDraft(name="GPUs", time_zone="UTC"))


@pytest.fixture
def save(commit, course):
    def save(title, old=None, points=10):
        tasks = [{"problem": "scan", "points": points}]
        draft = AssignmentDraft(title=title, opens_at="2020-01-01", due_at="2020-02-01", tasks=tasks)
        return commit(assignments.save, course, draft, ["scan"], old)

    return save


@pytest.fixture
def header(commit, course):
    def header(assignment, layout):
        text = commit(exports.grades, course, [assignment], layout).decode("utf-8-sig")
        return next(csv.reader(text.splitlines()))

    return header


@pytest.mark.parametrize("fate", ["deleted", "renamed"])
@pytest.mark.parametrize(
    ("titles", "in_canvas"),
    [
        (("Lab", "Lab"), "Lab #2"),
        (("Lab (2)", "Lab [2]"), "Lab [2] #2"),
        (("A|b <c>", "A/b (c)"), "A/b (c) #2"),
        (("Final Score", "Final score"), "Final score #2"),
        (("Section", "Section"), "Section #3"),
        (("Lab", "Lab", "Lab #2"), "Lab #2 #2"),
    ],
)
def test_a_heading_outlasts_its_namesakes(commit, save, header, titles, in_canvas, fate):
    *older, newest = map(save, titles)
    before = [header(newest, layout) for layout in Format]

    for each in older:
        commit(assignments.remove, each) if fate == "deleted" else save("Other", each)
    save(newest.title, save(newest.title, newest, points=5))

    assert [header(newest, layout) for layout in Format] == before
    assert header(newest, Format.CANVAS)[-1] == in_canvas


def test_an_older_assignment_that_is_renamed_takes_no_others_column(save, header):
    older, newer = save("Draft"), save("Lab")
    older = save("Lab", older)
    assert [header(each, Format.MOODLE)[-1] for each in (older, newer)] == ["Lab #2", "Lab"]

    assert header(save("Quiz", older), Format.MOODLE)[-1] == "Quiz"
