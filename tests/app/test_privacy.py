"""Goes through every route, so a new one fails here until it is known who may use it."""

import io
import re
import zipfile

import pytest
from sqlalchemy import select

from app.courses import courses
from app.courses.courses import CourseDraft
from app.sso import arrivals
from app.web.application import APIS, PAGES
from store import trust
from store.models import Base
from tests.app.lti.term import UNSEEN, arrival_of, connect_unseen
from tests.e2e import add_one
from tests.grader.nsight.recording import profiled
from tests.store import uploading
from tests.store.results import timed

PRIVATE = "private-to-learner-1"
FORM = {"role": "admin", "is_open": "false", "choice": "signed-in", **UNSEEN}

REMOVAL = "DELETE /api/v1/admin/users/{user_id}"

FROM_AN_LMS = {"/lti/login", "/lti/launch"}
"""They carry a signed token or prove nothing, as the tests in lti/ show."""

OPEN_TO_ALL = {
    "GET /",
    "GET /healthz",
    "GET /readyz",
    "GET /api/v1/problems",
    "GET /api/v1/tracks",
    "GET /api/v1/problems/{slug}",
    "GET /api/v1/problems/{slug}/leaderboard",
    "GET /problems/{slug}",
    "GET /problems/{slug}/{name}",
    *(
        f"GET /problems/{{slug}}/tabs/{tab}"
        for tab in ("submissions", "performance", "leaderboard", "solution")
    ),
    *(
        f"{method} {path}"
        for method in ("GET", "POST")
        for path in ("/sign-in", "/sign-up", "/setup", "/welcome")
    ),
    "POST /sign-out",
    "GET /sign-in/oidc",
    "GET /sign-in/oidc/callback",
    "GET /lti/keys",
    "POST /lti/launch",
    *(f"{method} {path}" for method in ("GET", "POST") for path in ("/lti/login", "/arrivals/{ticket}")),
}
FOR_THE_CALLER = {
    *(f"{method} {path}" for method in ("GET", "POST") for path in ("/courses", "/api/v1/courses")),
    "GET /join/{code}",
    "POST /join",
    "POST /welcome/course",
    "POST /api/v1/memberships",
    "GET /account",
    "POST /account/leaderboards",
    *(f"{method} /api/v1/account" for method in ("GET", "PATCH")),
    "GET /api/v1/account/export.zip",
    "GET /api/v1/submissions",
    "GET /submissions",
    "POST /account/identities/disconnect",
    "POST /account/password",
    "POST /account/tokens",
    "POST /api/v1/submissions",
    *(f"{method} /api/v1/problems/{{slug}}/drafts/{{language}}" for method in ("GET", "PUT")),
    *(f"{method} /api/v1/problems/{{slug}}/drafts/{{language}}/versions" for method in ("GET", "POST")),
}
ROUTES = sorted(
    f"{method} {route.path}"
    for router in (*APIS, *PAGES)
    for route in router.routes
    for method in route.methods
)
# test_course_privacy.py goes through these, with courses to look at.
COURSE_ROUTES = [route for route in ROUTES if "{course_id}" in route]
UPLOAD_ROUTES = [route for route in ROUTES if "/upload" in route]
# test_batches.py goes through these, with a batch to look at.
BATCH_ROUTES = [route for route in ROUTES if "/batches" in route]
GUARDED = [
    route
    for route in ROUTES
    if route not in {*UPLOAD_ROUTES, *BATCH_ROUTES, *OPEN_TO_ALL, *FOR_THE_CALLER, *COURSE_ROUTES}
]


def readable(response):
    """Its text, or that of the files in it."""
    if response.headers.get("Content-Type") != "application/zip":
        return response.text
    with zipfile.ZipFile(io.BytesIO(response.content)) as files:
        return "\n".join(f"{name}\n{files.read(name).decode(errors='replace')}" for name in files.namelist())


def all_rows(session):
    return {
        table.name: set(map(repr, session.execute(select(table)))) for table in Base.metadata.sorted_tables
    }


@pytest.fixture
def owner(signed_in, web, finish, commit):
    """Has a graded submission, a queued one and an API token, and has just come from an LMS."""
    owner = signed_in("learner-1")
    owner.graded = owner.submit(PRIVATE).rpartition("/")[2]
    finish(timed(kernel=PRIVATE).model_copy(update={"profile": profiled().profile}))
    owner.queued = owner.submit(PRIVATE).rpartition("/")[2]
    web.site.accounts.new_api_token(owner.user, PRIVATE)

    teacher = web.site.accounts.create("teacher", None, "instructor")
    course = commit(courses.create, teacher, CourseDraft(name=PRIVATE, time_zone="UTC"))
    owner.ticket = arrival_of(owner, web.site.database, PRIVATE, commit(connect_unseen, course.id, PRIVATE))
    commit(arrivals.use, owner.ticket, owner.user)
    return owner


@pytest.fixture
def call(owner, web):
    """Requests a route with the owner's things in its address."""
    (token,) = web.site.accounts.api_tokens(owner.user)
    things = {"slug": add_one.SLUG, "name": "reference.py", "index": 0, "form": "ptx"}
    things |= {"upload_id": 1, "batch_id": "0" * 24}
    things |= {"token_id": token.id, "user_id": owner.user.id, "code": "none", "language": "triton"}
    things |= {"ticket": owner.ticket, "platform_id": 1}

    def call(client, route):
        method, path = route.split()
        address = path.format(submission_id=owner.graded if method == "GET" else owner.queued, **things)
        if method == "GET":
            return client.get(address)
        return client.request(method, address, data={"csrf_token": client.csrf_token(), **FORM})

    return call


def test_no_route_shows_or_changes_another_users_things(owner, call, signed_in, stranger, commit):
    other = signed_in("learner-2")
    before = commit(all_rows)
    secret = re.compile("|".join([PRIVATE, owner.graded, owner.queued, "def add_one", "def reference"]))

    for route in sorted({*ROUTES} - {*COURSE_ROUTES}, key=lambda route: route == "POST /sign-out"):
        as_other, as_stranger = call(other, route), call(stranger, route)

        assert not secret.search(readable(as_other) + as_stranger.text), route
        if route in GUARDED:
            assert as_other.status_code in (403, 404), route
        if route not in OPEN_TO_ALL:
            assert as_stranger.status_code == 401 or "/sign-in" in as_stranger.headers["Location"], route

    after = commit(all_rows)
    (ended_sign_in,) = before.pop("sign_ins") - after["sign_ins"]
    assert f", {other.user.id}, " in ended_sign_in
    assert [table for table, rows in before.items() if not rows <= after[table]] == []


def test_the_same_requests_succeed_for_those_who_may_make_them(owner, call, signed_in):
    admin = signed_in("admin-1", "admin")

    # The page's way to remove an account asks for its name, which test_moderation.py gives.
    # The LMS that these fields describe is registered already.
    routes = [
        route for route in GUARDED if route not in ("POST /admin/users/{user_id}/remove", "POST /admin/lms")
    ]
    for route in sorted(routes, key=lambda route: ("/admin" in route, route == REMOVAL)):
        response = call(admin if "/admin" in route or route == "GET /metrics" else owner, route)

        assert response.status_code < 400, route
        assert "/sign-in" not in response.headers.get("Location", ""), route


def test_an_instructor_reaches_nothing_of_someone_in_no_course(owner, call, signed_in, commit):
    instructor = signed_in("instructor-1", "instructor")
    before = commit(all_rows)

    for route in GUARDED:
        assert call(instructor, route).status_code in (403, 404), route

    assert commit(all_rows) == before
    assert owner.graded not in instructor.get("/submissions?everyone=true").text
    assert owner.get("/submissions?everyone=true").status_code == 403


def test_uploads_are_for_their_owner_and_admins(call, signed_in, commit):
    owner, rival, untrusted = (signed_in(f"instructor-{number}", "instructor") for number in range(3))
    for each in (owner, rival):
        commit(trust.set_trusted, each.user.id, True)
    commit(uploading.add, owner.user), commit(uploading.verify)
    others = {rival: {"GET", "POST"}, untrusted: {"GET"}, signed_in("learner-2"): set()}
    before = commit(all_rows)

    for route in UPLOAD_ROUTES:
        for client, own_methods in others.items():
            response = call(client, route)

            assert uploading.SLUG not in response.text, route
            if not (route.endswith("/uploads") and route.split()[0] in own_methods):
                assert response.status_code in (403, 404), route
    assert commit(all_rows) == before

    admin = signed_in("admin-1", "admin")
    for route in UPLOAD_ROUTES:
        is_for_admins = "/admin" in route or route.endswith("/owner")
        assert (call(owner, route).status_code in (403, 404)) == is_for_admins, route
        assert call(admin, route).status_code not in (403, 404), route


def test_every_change_needs_the_csrf_token(owner):
    for method, path in map(str.split, ROUTES):
        if method != "GET" and path not in FROM_AN_LMS:
            response = owner.request(method, re.sub(r"{\w+}", "1", path), data=FORM)

            assert (response.status_code, "CSRF" in response.text) == (403, True), path
