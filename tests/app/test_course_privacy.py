"""Goes through every route, so a new one must keep courses apart and unlisted problems hidden."""

import re
import shutil
from datetime import timedelta
from types import SimpleNamespace

import pytest

from store import users
from store.columns import now
from store.models import Role
from tests.app.lti.term import connect_unseen
from tests.app.test_privacy import COURSE_ROUTES, OPEN_TO_ALL, ROUTES, all_rows, readable
from tests.e2e import add_one
from tests.grader.nsight.recording import profiled
from tests.store.results import failed

PRIVATE = "private-to-course-a"
SECRET = "final-exam"
FOR_LEARNERS = {
    "GET /api/v1/courses/{course_id}",
    "GET /api/v1/courses/{course_id}/assignments",
    "GET /api/v1/courses/{course_id}/assignments/{assignment_id}",
    "GET /api/v1/courses/{course_id}/assignments/{assignment_id}/grades",
    "GET /courses/{course_id}",
    "GET /courses/{course_id}/assignments/{assignment_id}",
}

FOR_INSTRUCTORS = re.compile(
    r"/(settings|copy|archive|restore|delete|edit|new-assignment|roster|links?|invitations|join-code|joining"
    r"|instructors|assistants|regrades|lms)\b|/members/"
    r"|^(PUT|DELETE) /api/v1/courses/{course_id}(/assignments/{assignment_id})?$|^POST .*/assignments$"
)
ON_AN_ARCHIVED_COURSE = re.compile(
    r"^GET |/(copy|archive|restore)$|^POST /courses/{course_id}/delete$|^DELETE /api/v1/courses/{course_id}$"
    r"|/lms(/send|/disconnect)?$"
)


def send(client, method, path, **body):
    """A form to a page, and JSON to the API."""
    content = {} if method == "GET" else {"json" if path.startswith("/api/") else "data": body}
    return client.request(method, path, headers={"X-CSRF-Token": client.token}, **content)


def visit(client, route, **things):
    method, path = route.split()
    return send(client, method, path.format(**things))


def in_days(days):
    return (now() + timedelta(days)).isoformat()


class Course:
    def __init__(self, person, letter, name):
        self.instructor, self.learner = (
            person(f"instructor-{letter}", "instructor"),
            person(f"learner-{letter}"),
        )
        made = send(self.instructor, "POST", "/api/v1/courses", name=name, time_zone="UTC").json()
        self.id, self.code, self.address = made["id"], made["join_code"], f"/api/v1/courses/{made['id']}"
        self.enrol(self.learner)

    def enrol(self, client):
        send(client, "POST", "/api/v1/memberships", code=self.code).raise_for_status()

    def assign(self, problem, opens=-1, due=9, title="Week 1", unlisted=False, replacing=None):
        tasks = [{"problem": problem, "points": 10, "unlisted": unlisted}]
        method, tail = ("PUT", f"/{replacing}") if replacing else ("POST", "")
        fields = {"title": title, "opens_at": in_days(opens), "due_at": in_days(due), "tasks": tasks}
        return send(self.instructor, method, f"{self.address}/assignments{tail}", **fields)


@pytest.fixture
def problem_dir(problem_dir):
    """Has a second problem, which the first names as related."""
    shutil.copytree(problem_dir / add_one.SLUG, problem_dir / SECRET)
    (problem_dir / SECRET / "figure.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    spec = (add_one.FOLDER / "problem.toml").read_text()
    (problem_dir / add_one.SLUG / "problem.toml").write_text(f'related = ["{SECRET}"]\n{spec}')
    secret_spec = re.sub("title = .*", f'title = "{SECRET} title"\ntags = ["{SECRET}-tag"]', spec)
    (problem_dir / SECRET / "problem.toml").write_text(secret_spec)
    return problem_dir


@pytest.fixture
def person(signed_in, new_client):
    def person(name=None, role="learner"):
        client = signed_in(name, role) if name else new_client()
        client.token = client.csrf_token()
        return client

    return person


@pytest.fixture
def school(person, finish, commit):
    """Two courses with the same problem. The first has a graded submission and a finished regrade."""
    ours, theirs = Course(person, "a", PRIVATE), Course(person, "b", "B")
    assignment = ours.assign(add_one.SLUG, title=PRIVATE).json()["id"]
    submission = ours.learner.submit(PRIVATE).rpartition("/")[2]
    finish(failed(PRIVATE).model_copy(update={"profile": profiled().profile}))

    marked = f"{ours.address}/assignments/{assignment}"
    comments = f"{marked}/submissions/{submission}/comments"
    comment = send(ours.instructor, "POST", comments, line=1, text=PRIVATE).json()["id"]
    grade = f"{marked}/grades/{ours.learner.user.id}/{add_one.SLUG}"
    send(ours.instructor, "PUT", grade, points=3, comment=PRIVATE).raise_for_status()

    regrades = f"{ours.address}/assignments/{assignment}/regrades"
    regrade = send(ours.instructor, "POST", regrades, problem=add_one.SLUG).json()["id"]
    finish(failed(PRIVATE))

    # An empty source has its result at once, and leaves the queue empty.
    entries = [{"problem": add_one.SLUG, "source": "", "tag": PRIVATE}]
    batch = send(person("service-1", "service"), "POST", "/api/v1/batches", submissions=entries).json()

    things = {"course_id": ours.id, "assignment_id": assignment, "regrade_id": regrade, "code": "none"}
    things |= {"user_id": ours.learner.user.id, "submission_id": submission, "token_id": 1}
    things |= {"slug": add_one.SLUG, "name": "figure.svg", "index": 0, "form": "ptx", "language": "triton"}
    things |= {"problem": add_one.SLUG, "comment_id": comment, "upload_id": 1}
    things |= {"ticket": "none", "platform_id": 1, "batch_id": batch["id"]}
    commit(connect_unseen, ours.id, PRIVATE)
    their_assignment = theirs.assign(add_one.SLUG).json()["id"]
    return SimpleNamespace(ours=ours, theirs=theirs, things=things, their_assignment=their_assignment)


STAYING = [route for route in ROUTES if route != "POST /sign-out"]


def test_an_instructor_sees_and_changes_nothing_of_another_course(school, person, commit):
    secret = re.compile("|".join([PRIVATE, "learner-a", "instructor-a", school.ours.code]))
    outsiders = (school.theirs.instructor, school.theirs.learner, person())
    before = commit(all_rows)

    for route in STAYING:
        for outsider in outsiders:
            response = visit(outsider, route, **school.things)

            assert not secret.search(readable(response)), route
            if route in COURSE_ROUTES or "{submission_id}" in route:
                is_sent_to_sign_in = "/sign-in" in response.headers.get("Location", "")
                assert response.status_code in (401, 403, 404) or is_sent_to_sign_in, route

    assert not secret.search(school.theirs.instructor.get("/submissions?everyone=true").text)
    after = commit(all_rows)
    assert [table for table, rows in before.items() if not rows <= after[table]] == []


def test_another_courses_ids_are_not_found_under_ones_own(school, commit):
    own = {"course_id": school.theirs.id}
    before = commit(all_rows)

    for replaced in (own, own | {"assignment_id": school.their_assignment}):
        for route in COURSE_ROUTES:
            if set(re.findall(r"{(\w+)}", route)) - {*replaced, "problem"}:
                response = visit(school.theirs.instructor, route, **school.things | replaced)

                assert response.status_code == 404, route

    assert commit(all_rows) == before


def test_a_learner_reaches_only_their_own_part_of_the_course(school, person, commit):
    classmate = person("classmate")
    school.ours.enrol(classmate)
    before = commit(all_rows)

    # Learners may share their own earlier work, which test_gradebook_pages.py covers.
    for route in (route for route in COURSE_ROUTES if not route.endswith("/earlier-work")):
        response = visit(classmate, route, **school.things)

        assert response.status_code in ((200,) if route in FOR_LEARNERS else (403, 404)), route
        assert not re.search(
            f"learner-a|{school.ours.code}|{school.things['submission_id']}", response.text
        ), route

    assert commit(all_rows) == before


def test_an_assistant_reads_and_grades_but_does_not_run_the_course(school, person, commit):
    assistant = person("assistant")
    send(school.ours.instructor, "POST", f"{school.ours.address}/assistants", account="assistant")
    before = commit(all_rows)

    for route in filter(FOR_INSTRUCTORS.search, COURSE_ROUTES):
        assert visit(assistant, route, **school.things).status_code == 403, route
    for route in COURSE_ROUTES:
        assert visit(assistant, route, **school.things | {"course_id": school.theirs.id}).status_code == 404
    assert commit(all_rows) == before

    for route in (route for route in ROUTES if route in COURSE_ROUTES or "/submissions/{" in route):
        if not FOR_INSTRUCTORS.search(route) and not route.endswith(("/cancel", "/events", "{form}")):
            response = visit(assistant, route, **school.things)

            assert response.status_code in ((200,) if route.startswith("GET") else (200, 204, 303, 422)), (
                route
            )
            assert school.ours.code not in readable(response), route

    assert school.things["submission_id"] in assistant.get("/submissions?everyone=true").text
    assert assistant.get(school.theirs.learner.submit()).status_code == 404


def test_an_archived_course_can_be_read_and_not_changed(school, commit):
    send(school.ours.instructor, "POST", f"{school.ours.address}/archive").raise_for_status()
    before = commit(all_rows)

    for route in COURSE_ROUTES:
        if route.startswith("GET"):
            assert visit(school.ours.instructor, route, **school.things).status_code == 200, route
        elif not ON_AN_ARCHIVED_COURSE.search(route):
            assert visit(school.ours.instructor, route, **school.things).status_code == 409, route

    assert commit(all_rows) == before


def test_a_suspended_account_is_a_stranger_on_every_route(school, web, new_client, commit):
    """Even an admin's, who could otherwise use them all."""
    by_cookie, by_token = school.ours.instructor, new_client()
    by_token.headers["Authorization"] = f"Bearer {web.site.accounts.new_api_token(by_cookie.user)}"
    by_token.token = ""
    commit(users.set_role, by_cookie.user, Role.ADMIN)
    web.site.accounts.suspend(by_cookie.user)
    before = commit(all_rows)

    for route in sorted({*ROUTES} - OPEN_TO_ALL):
        for client in (by_cookie, by_token) if "/api/" in route else (by_cookie,):
            response = visit(client, route, **school.things)

            assert response.status_code == 401 or "/sign-in" in response.headers["Location"], route

    assert commit(all_rows) == before


def test_a_learner_reads_their_own_marks_and_changes_none(school, commit):
    own = [route for route in COURSE_ROUTES if re.search("{(user|submission)_id}", route)]
    before = commit(all_rows)

    answers = {route: visit(school.ours.learner, route, **school.things).status_code for route in own}

    assert {route.partition("{assignment_id}")[2] for route in own if answers[route] != 403} == {
        "/grades/{user_id}",
        "/adjustments/{user_id}",
        "/submissions/{submission_id}",
        "/submissions/{submission_id}/comments",
    }
    assert all(route.startswith("GET") and answers[route] == 200 for route in own if answers[route] != 403)
    assert commit(all_rows) == before


def test_comments_stay_in_their_course_when_two_count_the_submission(school):
    ours, theirs = school.ours, school.theirs
    theirs.enrol(ours.learner)
    ours.enrol(theirs.instructor)
    submission = ours.learner.submit().removeprefix("/api/v1")
    review = f"{ours.address}/assignments/{school.things['assignment_id']}{submission}"
    send(ours.instructor, "POST", f"{review}/comments", line=1, text=PRIVATE).raise_for_status()

    their_review = f"{theirs.address}/assignments/{school.their_assignment}{submission}"
    assert theirs.instructor.get(f"{their_review}/comments").json() == []
    assert theirs.instructor.get(f"{review}/comments").status_code == 404
    assert PRIVATE not in theirs.instructor.get(submission).raise_for_status().text
    assert "Read 1 comment" in ours.learner.get(submission).text


def test_the_courses_own_instructor_reaches_all_of_it(school):
    for route in [
        *COURSE_ROUTES,
        "GET /api/v1/submissions/{submission_id}",
        "GET /submissions/{submission_id}",
    ]:
        if route.startswith("GET"):
            assert visit(school.ours.instructor, route, **school.things).status_code == 200, route


def test_a_shared_learners_work_is_seen_only_by_the_course_that_set_it(school):
    school.theirs.enrol(school.ours.learner)
    school.ours.assign(SECRET)
    address = school.ours.learner.submit(problem=SECRET)

    assert school.ours.instructor.get(address).status_code == 200
    assert school.theirs.instructor.get(address).status_code == 404


@pytest.mark.parametrize("hidden_by", ["assignment", "folder"])
def test_an_unlisted_problem_leaks_through_no_route(school, person, problem_dir, hidden_by):
    ours, theirs = school.ours, school.theirs
    if hidden_by == "folder":
        spec = problem_dir / SECRET / "problem.toml"
        spec.write_text("unlisted = true\n" + spec.read_text())
        assert SECRET not in ours.learner.get("/").text

    future = ours.assign(SECRET, opens=1, title=SECRET, unlisted=hidden_by == "assignment").json()["id"]
    things = school.things | {"assignment_id": future}

    def answers(client, slug):
        by_slug = [visit(client, route, **things | {"slug": slug}) for route in STAYING if "{slug}" in route]
        by_query = [
            client.get(path, params={"problem": slug}) for path in ("/submissions", "/api/v1/submissions")
        ]
        posted = send(client, "POST", "/api/v1/submissions", problem=slug, source="pass")
        texts = (
            re.sub(r'(nonce|token)" \w+="[^"]*"', "", each.text) for each in (*by_slug, *by_query, posted)
        )
        return [text.replace(slug, "SLUG") for text in texts]

    for client in (ours.learner, theirs.instructor, person()):
        own_course = {"course_id": theirs.id} if client is theirs.instructor else {}
        for route in STAYING:
            if route.startswith("GET"):
                assert SECRET not in visit(client, route, **things | own_course).text, route

        # A slug that is one letter off gets no suggestion, and the real one is answered no differently.
        assert answers(client, SECRET) == answers(client, "final-exan")
        assert SECRET not in client.get("/", params={"search": "final"}).text

    assert theirs.assign(SECRET).status_code == 422
    assert SECRET in ours.instructor.get("/").text

    ours.assign(SECRET, opens=0, unlisted=True, replacing=future).raise_for_status()
    for path in ("/", f"/problems/{add_one.SLUG}", f"/api/v1/problems/{add_one.SLUG}"):
        assert SECRET in ours.learner.get(path).text


def test_a_broken_unlisted_folder_is_shown_only_to_its_course(school, problem_dir):
    school.ours.assign(SECRET, opens=1, unlisted=True)
    (problem_dir / SECRET / "problem.toml").write_text("title =")

    assert SECRET in school.ours.instructor.get("/").text
    assert SECRET not in school.theirs.instructor.get("/").text


def test_one_course_cannot_hide_a_problem_that_another_is_working_on(school):
    school.ours.assign(add_one.SLUG, opens=1, unlisted=True)

    assert school.theirs.learner.get(f"/problems/{add_one.SLUG}").status_code == 200


def test_enrolling_a_learner_does_not_reach_their_work_for_another_course(school):
    ours, theirs = school.ours, school.theirs
    headers = {"X-CSRF-Token": theirs.instructor.token}
    theirs.instructor.post(
        f"{theirs.address}/roster?confirm=true", content="Login\nlearner-a", headers=headers
    )
    assignment = f"{theirs.address}/assignments/{school.their_assignment}"
    earlier = f"/api/v1/submissions/{school.things['submission_id']}"

    assert theirs.instructor.get(f"{assignment}/grades/{ours.learner.user.id}").json() == {add_one.SLUG: []}
    assert [each.instructor.get(earlier).status_code for each in (ours, theirs)] == [200, 404]
    assert send(theirs.instructor, "POST", f"{assignment}/regrades", problem=add_one.SLUG).status_code == 422

    later = ours.learner.submit()
    assert [each.instructor.get(later).status_code for each in (ours, theirs)] == [200, 200]
