"""A course in Berlin with two learners, on a real database. Tests play the worker's part."""

import copy
from datetime import datetime

import pytest
from sqlalchemy import update

from app.courses import assignments, courses, gradebook, members, roster
from app.courses.assignments import AssignmentDraft
from app.courses.courses import CourseDraft
from app.courses.overrides import Marking
from app.courses.roster_file import Person, Roster
from store import queue, submissions, users
from store.models import Role, SubmissionRow
from tests.store.abilities import abilities


class Classroom:
    def __init__(self, commit):
        self.commit = commit
        self.instructor = commit(users.add, "instructor", Role.INSTRUCTOR, None)
        self.course = commit(
            courses.create, self.instructor, CourseDraft(name="GPUs", time_zone="Europe/Berlin")
        )
        self.one, self.two = self.enrol("learner-1"), self.enrol("learner-2")

    def enrol(self, name):
        user = self.commit(users.add, name, Role.LEARNER, None)
        self.commit(courses.join, user, self.course.join_code)
        return user

    def list_on_roster(self, user, full_name="", student_id=""):
        self.commit(
            roster.carry_out, self.course.id, Roster((Person(2, user.name, full_name, student_id),), ())
        )

    def remove(self, user):
        self.commit(members.remove, self.course.id, self.member(user), self.instructor)

    def next_door(self):
        """Another course, with another instructor and no learners."""
        other = copy.copy(self)
        other.instructor = self.commit(users.add, "neighbour", Role.INSTRUCTOR, None)
        other.course = self.commit(courses.create, other.instructor, CourseDraft(name="B", time_zone="UTC"))
        return other

    def can_read(self, submission_id):
        return self.commit(submissions.find, submission_id, self.instructor) is not None

    def member(self, user):
        return self.commit(members.find, self.course.id, user.id)

    def assign(self, **changes):
        fields = {"title": "Week 1", "opens_at": "2026-03-01T08:00", "due_at": "2026-03-10T18:00"}
        draft = AssignmentDraft(**fields | {"tasks": [{"problem": "scan", "points": 10}]} | changes)
        return self.commit(assignments.save, self.course, draft, ["scan", "sort"])

    def submit(self, author, result, at="2026-03-05T12:00Z", problem="scan", mode="submit"):
        """Graded now, and made `at`, or else now. With no result it stays queued."""
        fields = {"problem": problem, "problem_version": "v1", "language": "triton", "mode": mode}
        made = self.commit(submissions.add, author, source=f"by {author.name}", **fields)
        if at:
            backdated = update(SubmissionRow).values(created_at=datetime.fromisoformat(at))
            self.commit(lambda session: session.execute(backdated.filter_by(id=made.id)))

        if result is not None:
            self.grade_next(result)
        return made.id

    def grade_next(self, result, version="v1"):
        job = self.commit(queue.claim, "worker", abilities(scan=version, sort=version))
        self.commit(queue.finish, job, result)
        return job

    def mark(self, assignment, user, action, *arguments):
        def act(session):
            marking = Marking(session, self.course, assignment, learner, self.instructor)
            return getattr(marking, action)(*arguments)

        learner = self.member(user)
        return self.commit(act)

    def lines(self, assignment):
        return self.commit(gradebook.sheet, self.course, assignment).lines

    def points(self, assignment):
        return [line.points for line in self.lines(assignment)]


@pytest.fixture
def room(commit):
    return Classroom(commit)
