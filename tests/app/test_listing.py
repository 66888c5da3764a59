"""What courses change about a problem: who sees it and its model, and whether it shows as solved."""

import pytest
from sqlalchemy import select

from grader.problems.scaffold import create_problem
from store import submissions
from store.models import SubmissionRow
from tests.app.test_course_privacy import STAYING, Course, in_days, send, visit
from tests.store.results import timed

NEW = "scale-rows"
BUILT_IN = "vector-add"


@pytest.fixture(autouse=True)
def folder(problem_dir):
    return create_problem(NEW, problem_dir)


@pytest.fixture
def person(signed_in, new_client):
    def person(name=None, role="learner"):
        client = signed_in(name, role) if name else new_client()
        client.token = client.csrf_token()
        return client

    return person


@pytest.fixture
def course(person):
    return Course(person, "a", "A")


@pytest.fixture
def solve(finish):
    def solve(problem, *clients):
        for client in clients:
            client.submit(problem=problem)
            finish(timed())

    return solve


def sees(problem, *clients):
    return [client.get(f"/api/v1/problems/{problem}").status_code == 200 for client in clients]


def sees_model(problem, *clients):
    return ["def solve" in client.get(f"/problems/{problem}/tabs/solution").text for client in clients]


def assign(course, problem, due, late_percent):
    fields = {
        "title": "Week 1",
        "opens_at": in_days(-30),
        "due_at": in_days(due),
        "late_percent": late_percent,
    }
    tasks = [{"problem": problem, "points": 10}]
    made = send(course.instructor, "POST", f"{course.address}/assignments", tasks=tasks, **fields)
    return f"{course.address}/assignments/{made.raise_for_status().json()['id']}"


def test_a_new_folder_is_for_instructors_until_an_assignment_of_it_opens(course, person):
    everyone = (course.instructor, course.learner, person())
    assert sees(NEW, *everyone) == [True, False, False]
    assert "Unlisted" in course.instructor.get(f"/problems/{NEW}").text

    course.assign(NEW, opens=1)
    assert sees(NEW, *everyone) == [True, False, False]

    course.assign(NEW)
    assert sees(NEW, *everyone) == [True, True, True]


def test_a_course_unlists_a_built_in_problem_only_for_its_own_learners(course, person):
    other = Course(person, "b", "B")
    course.assign(BUILT_IN, opens=1, unlisted=True)

    assert sees(BUILT_IN, course.learner) == [False]
    assert sees(BUILT_IN, course.instructor, other.instructor, other.learner, person()) == [True] * 4
    assert "Unlisted" not in other.instructor.get(f"/problems/{BUILT_IN}").text


@pytest.mark.parametrize(
    ("due", "late_percent", "extended_to", "is_open"),
    [
        (1, 100, None, False),
        (-0.5, 100, None, True),
        (-2.5, 25, None, False),
        (-3.5, 25, None, True),
        (-20, 0, None, False),
        (-9, 100, 1, False),
        (-9, 50, -0.5, False),
        (-9, 50, -1.5, True),
    ],
)
def test_an_instructors_model_is_closed_to_all_others_while_it_can_earn_points(
    course, person, solve, due, late_percent, extended_to, is_open
):
    assignment = assign(course, NEW, due, late_percent)
    if extended_to:
        course.enrol(slow := person("slow"))
        extension = f"{assignment}/extensions/{slow.user.id}"
        send(course.instructor, "PUT", extension, due_at=in_days(extended_to)).raise_for_status()
    others = (course.learner, person("fresh"), person("colleague", "instructor"))
    solve(NEW, *others)

    assert sees_model(NEW, *others) == [is_open] * 3
    assert sees_model(NEW, course.instructor, person("admin-1", "admin"), person("idle")) == [
        True,
        True,
        False,
    ]


def test_a_model_closes_again_for_another_courses_coming_assignment(course, person, solve):
    assign(course, NEW, -9, 100)
    solve(NEW, course.learner)
    Course(person, "b", "B").assign(NEW, opens=1).raise_for_status()

    assert sees_model(NEW, course.learner, course.instructor) == [False, True]


def test_an_instructor_who_learns_in_the_course_cannot_open_the_model_by_assigning_it(course, person):
    other = Course(person, "b", "B")
    course.enrol(other.instructor)
    for each in (course, other):
        each.assign(NEW).raise_for_status()

    assert sees_model(NEW, course.instructor, other.instructor) == [True, False]


def test_a_built_in_model_is_closed_only_to_the_class(course, person, solve):
    assign(course, BUILT_IN, -0.5, 10)
    solve(BUILT_IN, course.learner, outsider := person("outsider"))

    assert sees_model(BUILT_IN, course.learner, outsider) == [False, True]


def test_no_route_gives_out_an_accepted_solution_of_a_closed_problem(
    course, person, solve, folder, commit, finish, web
):
    secret = "the_secret_kernel"
    for name in ("model.py", "another.py"):
        (folder / "solutions/accepted" / name).write_text(secret)
    (folder / "editorial.md").write_text(f"`{secret}`")
    assignment = course.assign(NEW).json()["id"]
    course.learner.submit(secret, problem=NEW)
    finish(timed(kernel=secret))
    timer = {"problem": NEW, "problem_version": web.site.catalog.get(NEW).version, "language": "triton"}
    commit(submissions.add_in_background, source=secret, wanted_gpu=None, **timer)
    finish(timed(kernel=secret))

    ids = commit(lambda session: session.scalars(select(SubmissionRow.id)).all())
    names = ("solutions%2Faccepted%2Fmodel.py", "solutions/accepted/another.py")
    things = {"slug": NEW, "language": "triton", "index": 0, "form": "ptx"}
    things |= {"course_id": course.id, "assignment_id": assignment}
    routes = [
        route
        for route in STAYING
        if route.startswith("GET") and ("{slug}" in route or "{submission_id}" in route)
    ]
    outsiders = (person("fresh"), person("colleague", "instructor"))
    solve(NEW, *outsiders)

    assert secret in course.instructor.get(f"/problems/{NEW}/tabs/solution").text
    for client in outsiders:
        for submission_id, name in zip(ids, names, strict=True):
            for route in routes:
                response = visit(client, route, submission_id=submission_id, name=name, **things)
                assert secret not in response.text, route


def test_a_problem_that_was_solved_before_its_assignment_opened_is_not_shown_as_solved(course, solve):
    def is_shown_as_solved():
        page = course.learner.get(f"/problems/{BUILT_IN}").text
        in_catalogue = (
            f"/problems/{BUILT_IN}" in course.learner.get("/?state=solved").text.partition('id="path"')[2]
        )
        in_track = BUILT_IN in course.learner.get("/api/v1/tracks").json()[0]["solved"]
        return ['class="solved-mark" hidden' not in page, "uncounted" not in page, in_catalogue, in_track]

    solve(BUILT_IN, course.learner)
    course.assign(BUILT_IN, opens=0)
    assert is_shown_as_solved() == [False] * 4

    solve(BUILT_IN, course.learner)
    assert is_shown_as_solved() == [True] * 4
