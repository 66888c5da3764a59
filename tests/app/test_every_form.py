"""Goes through every form, so a new one fails here until it is safe to reload, send twice and send stale."""

import re
from types import SimpleNamespace

import pytest

from app.lti.passback import Passback
from app.sso.settings import SignInSettings
from app.web.application import PAGES
from store import trust
from tests.app.conftest import at_once
from tests.app.lti.lms import INSTRUCTOR, choose, person
from tests.app.lti.term import UNSEEN, arrival_of, register, set_sign_in
from tests.app.open_form import OpenForm
from tests.app.taught_course import (
    assignment_fields,
    import_roster,
    in_days,
    led_to,
    links_in,
    teach,
    text_of,
    upload,
)
from tests.app.test_privacy import FROM_AN_LMS, all_rows
from tests.app.test_uploads import send
from tests.e2e import add_one
from tests.store import uploading
from tests.store.results import timed

PASSWORD = "a long password"
COURSE = "/courses/{course_id}"
ASSIGNMENT = COURSE + "/assignments/{assignment_id}"
REGRADE = ASSIGNMENT + "/regrades/{regrade_id}"
WORK = ASSIGNMENT + "/learners/{user_id}"
REVIEW = ASSIGNMENT + "/submissions/{submission_id}"

# Who sends each form, the page that has it, and what they type.
FORMS = {
    "/sign-in": ("stranger", "/sign-in", {"name": "grace", "password": PASSWORD}),
    "/sign-up": ("stranger", "/sign-up", {"name": "newcomer", "password": PASSWORD}),
    "/setup": ("stranger", "{setup}", {"name": "root", "password": PASSWORD}),
    "/welcome": ("stranger", "{welcome}", {"password": PASSWORD}),
    "/welcome/course": ("stranger", "{welcome}", {}),
    "/sign-out": ("grace", "/", {}),
    "/account/password": ("grace", "/account", {"current": PASSWORD, "new": "another password"}),
    "/account/tokens": ("grace", "/account", {"label": "laptop"}),
    "/account/tokens/{token_id}/revoke": ("grace", "/account", {}),
    "/account/leaderboards": ("grace", "/account", {}),
    "/admin/users/{user_id}/suspend": ("admin", "/admin/users/{learner}", {}),
    "/admin/users/{user_id}/reinstate": ("admin", "/admin/users/{learner}", {}),
    "/admin/users/{user_id}/remove": ("admin", "/admin/users/{learner}", {"name": "learner-1"}),
    "/admin/registration": ("admin", "/admin", {}),
    "/admin/users/{user_id}/role": ("admin", "/admin", {"role": "instructor"}),
    "/admin/users/{user_id}/password": ("admin", "/admin", {}),
    "/admin/queue/{submission_id}/cancel": ("admin", "/admin/queue", {}),
    "/admin/uploaders": ("admin", "/uploads", {"account": "instructor-2"}),
    "/admin/uploaders/{user_id}/remove": ("admin", "/uploads", {}),
    "/uploads/{upload_id}/publish": ("teacher", "{passed}", {}),
    "/uploads/{upload_id}/withdraw": ("teacher", "{live}", {}),
    "/uploads/{upload_id}/owner": ("admin", "{live}", {"account": "instructor-2"}),
    "/arrivals/{ticket}": ("stranger", "{arrival}", {"choice": "new"}),
    "/arrivals/{ticket}/course": ("teacher", "{arrival}/course", {}),
    "/account/identities/disconnect": ("grace", "/account", {}),
    "/admin/users/{user_id}/identities/disconnect": ("admin", "/admin/users/{grace}", {}),
    "/admin/lms": ("admin", "/admin/lms", UNSEEN),
    "/admin/lms/{platform_id}": ("admin", "/admin/lms/1", {"name": "Renamed"}),
    "/admin/lms/{platform_id}/remove": ("admin", "/admin/lms/1", {}),
    **{f"{COURSE}/lms/{step}": ("teacher", "{course}/lms", {}) for step in ("roster", "send", "disconnect")},
    "/courses": ("teacher", "/courses", {"name": "Another", "time_zone": "UTC"}),
    "/join": ("grace", "{join}", {}),
    COURSE + "/joining": ("teacher", "{course}", {}),
    COURSE + "/settings": ("teacher", "{course}/settings", {"name": "Renamed"}),
    COURSE + "/copy": ("teacher", "{course}/copy", {}),
    COURSE + "/archive": ("teacher", "{course}/settings", {}),
    COURSE + "/restore": ("teacher", "{course}/settings", {}),
    COURSE + "/delete": ("teacher", "{course}/settings", {}),
    ASSIGNMENT + "/copy": ("teacher", "{assignment}/copy", {}),
    COURSE + "/instructors": ("teacher", "{course}/members", {"account": "instructor-2"}),
    COURSE + "/members/{user_id}": ("teacher", "{course}/members/{learner}", {"full_name": "Renamed"}),
    COURSE + "/members/{user_id}/merge": (
        "teacher",
        "{course}/members/{learner}",
        {"duplicate_id": "{invitee}"},
    ),
    COURSE + "/members/{user_id}/separate": ("teacher", "{course}/members/{learner}", {}),
    COURSE + "/members/{user_id}/remove": ("teacher", "{course}/members", {}),
    COURSE + "/members/{user_id}/link": ("teacher", "{course}/members", {}),
    COURSE + "/links": ("teacher", "{course}/members", {}),
    COURSE + "/roster/confirm": ("teacher", "the preview", {}),
    COURSE + "/new-assignment": ("teacher", "{course}/new-assignment", assignment_fields()),
    ASSIGNMENT + "/edit": ("teacher", "{assignment}/edit", {"title": "Renamed"}),
    ASSIGNMENT + "/earlier-work": ("learner", "{assignment}", {}),
    ASSIGNMENT + "/delete": ("teacher", "{assignment}/edit", {}),
    ASSIGNMENT + "/extensions": (
        "teacher",
        "{assignment}/extensions?learner={learner}",
        {"due_at": in_days(20)},
    ),
    ASSIGNMENT + "/extensions/{user_id}/end": ("teacher", "{assignment}/extensions", {}),
    WORK + "/override": ("teacher", "{assignment}/learners/{learner}", {"excused": "on", "comment": "Ill."}),
    WORK + "/override/{problem}/clear": ("teacher", "{assignment}/learners/{learner}", {}),
    REVIEW + "/comments": ("teacher", "{review}", {"line": "1", "text": "Why?"}),
    REVIEW + "/comments/{comment_id}/remove": ("teacher", "{review}", {}),
    REVIEW + "/void": ("teacher", "{review}", {"comment": "Copied."}),
    REVIEW + "/unvoid": ("teacher", "{review}", {}),
    ASSIGNMENT + "/regrades": ("teacher", "{assignment}/regrades", {"problem": add_one.SLUG}),
    REGRADE + "/apply": ("teacher", "{regrade}", {}),
    REGRADE + "/discard": ("teacher", "{regrade}", {}),
}
MAKE_ONE_FROM_EACH_TAB = {"/account/tokens", "/courses", COURSE + "/new-assignment"}
MAKE_ONE_FROM_EACH_TAB |= {COURSE + "/copy", ASSIGNMENT + "/copy"}
PREVIEW = COURSE + "/roster"
ZIP_UPLOAD = "/uploads"


def stored(session):
    """A receipt is kept of any form that succeeds."""
    return {table: rows for table, rows in all_rows(session).items() if table != "receipts"}


def launch_from(lms, web, teacher):
    """Returns the address of the teacher's arrival."""
    register(web, lms)
    there = lms.course("autumn", person("teacher", INSTRUCTOR), person("ada"))
    return choose(teacher, there.launch(teacher, "teacher"), "signed-in").url.path.removesuffix("/course")


@pytest.fixture
def scene(route, request, web, browser, stranger, signed_in, finish, commit):
    """All that the route's form needs."""
    accounts, teacher, learner = (
        web.site.accounts,
        signed_in("instructor-1", "instructor"),
        signed_in("learner-1"),
    )
    if route.endswith("/earlier-work"):
        learner.submit()
        finish(timed())

    places = vars(teach(teacher, learner, finish, "x")) | {"learner": learner.user.id}
    places["invitee"] = accounts.find("learner-2").id
    places["setup"] = f"/setup?token={accounts.new_setup_token()}"
    people = {"stranger": stranger, "grace": browser, "teacher": teacher, "learner": learner}

    accounts.new_api_token(accounts.find("grace"))
    accounts.create("instructor-2", None, "instructor")
    if "upload" in route:
        commit(trust.set_trusted, teacher.user.id, True)
        for place in ("passed", "live"):
            commit(uploading.add, teacher.user, reference_py=f"# {place}")
            places[place] = f"/uploads/{commit(uploading.verify)}"
    if route.startswith(("/admin", "/uploads")):
        people["admin"] = signed_in("admin-1", "admin")
        learner.submit()
    if route.endswith("/separate"):
        teacher.send_form("{course}/members/{learner}/merge".format(**places), duplicate_id=places["invitee"])
    if route.endswith("/reinstate"):
        accounts.suspend(learner.user)
    if route == "/welcome/course":
        second = led_to(teacher.send_form("/courses", name="Second", time_zone="UTC"))
        (link,) = links_in(import_roster(teacher, second, "Login\nlearner-2"))
        stranger.send_form(link, password=PASSWORD)
    if route in (COURSE + "/restore", COURSE + "/delete"):
        teacher.send_form(places["course"] + "/archive")
    if route == REVIEW + "/unvoid":
        teacher.send_form(places["review"] + "/void")
    if route.endswith("/regrades"):
        teacher.send_form(places["regrade"] + "/discard")

    if route == "/arrivals/{ticket}":
        places["arrival"] = f"/arrivals/{arrival_of(stranger, web.site.database, 'Ada')}"
    elif route.endswith("/identities/disconnect"):
        set_sign_in(
            web, SignInSettings(oidc_issuer=UNSEEN["issuer"], oidc_client_id="1", oidc_client_secret="2")
        )
        places["grace"] = accounts.find("grace").id
        browser.send_form(f"/arrivals/{arrival_of(browser, web.site.database, 'Grace')}", choice="signed-in")
    elif "/lms/" in route or route.startswith("/arrivals/"):
        places["arrival"] = launch_from(request.getfixturevalue("lms"), web, teacher)
    if route.startswith(COURSE + "/lms/"):
        teacher.send_form(places["arrival"] + "/course", course=places["course"].rpartition("/")[2])
        Passback(web.site.database).look()

    def open_tab():
        who, page, typed = FORMS[route]
        is_preview = page == "the preview"
        page = upload(teacher, places["course"], "Login\nnewcomer") if is_preview else page.format(**places)
        typed = {
            name: text.format(**places) if isinstance(text, str) else text for name, text in typed.items()
        }
        return OpenForm(people[who], page, route, **typed)

    return SimpleNamespace(open_tab=open_tab, teacher=teacher, course=places["course"])


def test_every_form_is_listed():
    routes = {route.path for router in PAGES for route in router.routes if "POST" in route.methods}

    assert routes == {*FORMS, ZIP_UPLOAD, PREVIEW, *FROM_AN_LMS}


@pytest.mark.parametrize("route", FORMS)
def test_a_form_acts_once(route, scene, commit):
    tab, old_tab = scene.open_tab(), scene.open_tab()
    at_first = commit(stored)

    clicks = at_once(lambda _: tab.send_and_leave(), range(2))
    once = commit(stored)
    assert once != at_first

    # The first of these has the cookie from before, and the second the one that the first was given.
    clicks += [tab.send(), tab.send()]
    assert [click.status_code for click in clicks] == [303] * 4
    (destination,) = {click.headers["Location"] for click in clicks}
    assert tab.client.is_signed_in() == (route != "/sign-out")

    shown, reloaded = tab.client.get(destination), tab.client.get(destination)
    assert (shown.status_code, reloaded.status_code) == (200, 200)
    assert re.sub(r"\d+", "", text_of(reloaded)) == re.sub(r"\d+", "", text_of(shown))
    assert commit(stored) == once

    assert old_tab.send().status_code < 500
    after = commit(stored)
    assert [table for table, rows in once.items() if not rows <= after[table]] == []
    assert (after != once) == (route in MAKE_ONE_FROM_EACH_TAB)


@pytest.mark.parametrize("route", [ZIP_UPLOAD])
def test_an_upload_acts_once_even_after_a_newer_one(route, scene, commit):
    token = scene.teacher.csrf_token()
    clicks = at_once(lambda _: send(scene.teacher, csrf_token=token), range(2))
    newer = send(scene.teacher, uploading.package(statement_md="Newer."))
    once = commit(stored)

    clicks.append(send(scene.teacher, csrf_token=token))

    assert ({led_to(click) for click in clicks}, led_to(newer)) == ({"/uploads/3"}, "/uploads/4")
    assert commit(stored) == once


@pytest.mark.parametrize("route", [PREVIEW])
def test_a_preview_changes_nothing(route, scene, commit):
    before = commit(all_rows)

    assert upload(scene.teacher, scene.course, "Login\nnewcomer").status_code == 200
    assert commit(all_rows) == before
