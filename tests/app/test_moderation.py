"""Suspending and removing an account, and what users can do about their own data."""

import io
import json
import zipfile
import zlib
from contextlib import suppress

import pytest
from sqlalchemy import MetaData, select

from app.courses.leaving import remove_account
from app.lti import scores
from app.sso import arrivals
from app.sso.arrivals import Arrival
from app.sso.identities import Person
from grader.problems.archive import read_package
from store import model_times, queue, shelf, submissions, trust, uploads, usage, users
from store.database import sqlite_file, sqlite_files
from store.lti_tables import LineItemRow
from store.models import Role
from store.sso_tables import IdentityRow
from store.users import SuspendedError
from tests.app.lti.term import UNSEEN, connect_unseen
from tests.app.taught_course import followed, in_days, led_to, teach, text_of
from tests.app.test_privacy import readable
from tests.e2e import add_one
from tests.grader.nsight.recording import profiled
from tests.store import uploading
from tests.store.results import failed, timed

PASSWORD = "a long password"
MARK = "zyxleaver"
"""Is in all that the leaver writes, and in all that is written about them."""

MARKED = """
    users.name api_tokens.label identities.subject arrivals.content receipts.location drafts.source
    draft_versions.source submissions.source submissions.result earlier_results.result progress.case
    listings.compressed members.full_name removals.student_id adjustments.comment line_comments.text
    lti_scores.score uploads.archive uploads.report model_times.problem profile_reports.compressed
    batch_items.tag
"""

SHARED = "used-by-another"
BOARD = f"/api/v1/problems/{add_one.SLUG}/leaderboard"


def call(client, method, path, **body):
    response = client.request(method, path, json=body, headers={"X-CSRF-Token": client.csrf_token()})
    assert response.is_success, response.text
    return response


def on_board(client):
    return [entry["user"] for board in client.get(BOARD).json()["boards"] for entry in board["entries"]]


def whole_database(database):
    """Each table that the database itself knows, with its rows as text."""

    def spelled(value):
        if isinstance(value, bytes) and value.startswith(b"PK"):
            return str(read_package(value).files)
        with suppress(zlib.error, TypeError):
            value = zlib.decompress(value)
        return str(value)

    found = MetaData()
    with database.engine.connect() as connection:
        found.reflect(connection)
        return {
            table: [{name: spelled(value) for name, value in row.items()} for row in rows.mappings()]
            for table in found.sorted_tables
            if (rows := connection.execute(select(table)))
        }


def places_of(text, tables):
    return {
        f"{table.name}.{column}"
        for table, rows in tables.items()
        for row in rows
        for column, value in row.items()
        if text in value.lower()
    }


def connect_to_lms(session, user_id, course_id, assignment_id):
    """They gave up on their first launch, came again, and have a grade that is still to be sent."""
    connect_unseen(session, course_id, "Scans")
    identity = {"issuer": UNSEEN["issuer"], "subject": f"é-{MARK}", "provider": "Campus"}
    arrival = Arrival(person=Person(**identity, full_name=MARK), state="", nonce="")

    arrivals.add(session, arrival)
    session.add(IdentityRow(**identity, user_id=user_id, is_confirmed=True))
    arrivals.add(session, arrival)

    session.add(column := LineItemRow(course_id=course_id, assignment_id=assignment_id, url="unseen"))
    session.flush()
    scores.owe(session, {scores.Cell(column.id, user_id): json.dumps({"userId": MARK})})


@pytest.fixture
def admin(signed_in):
    return signed_in("admin-1", "admin")


@pytest.fixture
def leaver(web, signed_in, stranger, admin, finish, claim, commit):
    """Has learned in one course and assisted in another, and has used every part of the site."""
    leaver, teacher, other = signed_in(MARK), signed_in("teacher", "instructor"), signed_in("other")
    leaver.teacher, leaver.other, me = teacher, other, leaver.user.id

    theirs = leaver.theirs = teach(teacher, other, finish, "elsewhere")
    call(teacher, "POST", f"/api/v1{theirs.course}/assistants", account=MARK)
    their_grade = f"/api/v1{theirs.assignment}/grades/{other.user.id}/{add_one.SLUG}"
    call(leaver, "PUT", their_grade, points=3, comment=f"by {MARK}")
    call(leaver, "POST", f"/api/v1{theirs.review}/comments", line=1, text=f"by {MARK}")

    made = call(teacher, "POST", "/api/v1/courses", name="Scans", time_zone="UTC").json()
    course = f"/api/v1/courses/{made['id']}"
    call(leaver, "POST", "/api/v1/memberships", code=made["join_code"])
    call(teacher, "PATCH", f"{course}/members/{me}", full_name=f"Ada {MARK}", student_id=f"7-{MARK}")
    call(teacher, "DELETE", f"{course}/members/{me}")
    call(leaver, "POST", "/api/v1/memberships", code=made["join_code"])

    second = signed_in("second")
    call(second, "POST", "/api/v1/memberships", code=made["join_code"])
    call(teacher, "POST", f"{course}/members/{me}/merge", duplicate_id=second.user.id)

    fields = {
        "opens_at": in_days(-1),
        "due_at": in_days(1),
        "tasks": [{"problem": add_one.SLUG, "points": 9}],
    }
    assignment = f"{course}/assignments/" + str(
        call(teacher, "POST", f"{course}/assignments", title="Week", **fields).json()["id"]
    )
    call(teacher, "PUT", f"{assignment}/extensions/{me}", due_at=in_days(2))
    call(teacher, "PUT", f"{assignment}/grades/{me}/{add_one.SLUG}", points=1, comment=f"for {MARK}")

    leaver.graded = leaver.submit(f"# first {MARK}").rpartition("/")[2]
    profile = profiled().profile.model_copy(update={"report": MARK.encode()})
    finish(failed(MARK).model_copy(update={"profile": profile}))
    call(teacher, "POST", f"{assignment}/submissions/{leaver.graded}/comments", line=1, text=f"on {MARK}")
    for is_applied in (True, False):
        regrade = call(teacher, "POST", f"{assignment}/regrades", problem=add_one.SLUG).json()["id"]
        finish(timed(kernel=f"{MARK}_{is_applied}"))
        if is_applied:
            call(teacher, "POST", f"{assignment}/regrades/{regrade}/apply")

    headers = {"X-CSRF-Token": leaver.csrf_token(), "Idempotency-Key": MARK}
    leaver.post("/api/v1/submissions", json={"problem": add_one.SLUG, "source": MARK}, headers=headers)
    commit(queue.record_case, claim(), failed(MARK).cases[0])
    commit(usage.charge, me, queue.LEASE)

    draft = f"/api/v1/problems/{add_one.SLUG}/drafts/triton"
    call(leaver, "PUT", draft, source=f"# draft {MARK}", base_revision=0)
    call(leaver, "POST", f"{draft}/versions", source=f"# version {MARK}")
    commit(users.set_role, leaver.user, Role.SERVICE)
    item = {"problem": add_one.SLUG, "source": f"# item {MARK}", "tag": MARK}
    call(leaver, "POST", "/api/v1/batches", submissions=[item])
    commit(users.set_role, leaver.user, Role.INSTRUCTOR)
    commit(trust.set_trusted, me, True)
    for slug in (f"by-{MARK}", SHARED):
        for text in (MARK, "the last version"):
            files = uploading.package(slug, statement_md=text)
            commit(uploads.add, commit(users.get, me), files, shelf.unpack(files))
            commit(uploading.verify, uploading.SOUND.model_copy(update={"detail": text}))
    other.submit(problem=SHARED)
    commit(model_times.request, model_times.Setting(f"by-{MARK}", "v1", "triton", "H200"), f"# model {MARK}")

    later = call(teacher, "POST", "/api/v1/courses", name="Later", time_zone="UTC").json()
    call(leaver, "POST", "/api/v1/memberships", code=later["join_code"])

    commit(connect_to_lms, me, made["id"], int(assignment.rpartition("/")[2]))
    leaver.send_form("/account/tokens", label=f"laptop {MARK}")
    stranger.send_form("/sign-in", name=MARK, password="a wrong password")
    led_to(admin.send_form(f"/admin/users/{me}/role?search={MARK}", role="instructor"))
    return leaver


@pytest.mark.parametrize("setting", ["laptop", "cluster"])
def test_removing_an_account_leaves_none_of_its_text(leaver, admin, database):
    before = whole_database(database)
    assert places_of(MARK, before) >= set(MARKED.split())

    # A table that is added later fails here until `leaver` fills it.
    of_people = {
        table.name: rows
        for table, rows in before.items()
        if any(key.column.table.name in ("users", "members", "submissions") for key in table.foreign_keys)
    }
    assert {name for name, rows in of_people.items() if not rows} == set()

    removal = f"/admin/users/{leaver.user.id}/remove"
    assert admin.send_form(removal, name="other").status_code == 422
    assert "The account is removed" in text_of(followed(admin, admin.send_form(removal, name=MARK)))

    after = whole_database(database)
    assert places_of(MARK, after) == set()
    assert not [rows for table, rows in after.items() if table.name == "sign_in_attempts" and rows]
    if file := sqlite_file(str(database.engine.url)):
        assert not [
            each for each in sqlite_files(file) if each.exists() and MARK.encode() in each.read_bytes()
        ]

    (line,) = leaver.other.get(f"/api/v1{leaver.theirs.assignment}/grades").json()["lines"]
    assert (line["points"], line["cells"][0]["override"]["made_by"]) == (3, None)
    assert leaver.other.get(f"{leaver.theirs.submission}/kernels/0/ptx").status_code == 200
    assert "the last version" in leaver.other.get(f"/api/v1/problems/{SHARED}").json()["statement"]
    for page in leaver.theirs.teacher_pages:
        assert leaver.teacher.get(page).status_code == 200, page


@pytest.mark.parametrize("setting", ["laptop"])
def test_a_removed_accounts_id_is_neither_charged_nor_given_again(web, commit):
    accounts = web.site.accounts
    first = accounts.create("ada", None)
    remove_account(web.site.database, first)
    commit(usage.charge, first.id, queue.LEASE)

    assert accounts.create("ada", None).id != first.id


def test_an_export_has_all_that_is_the_users_and_no_secret(leaver, admin, database):
    response = leaver.get("/api/v1/account/export.zip")
    text = readable(response)

    for words in ("# first", "# draft", "# version", "# item", "laptop", "Ada", "for", "traceback", ".entry"):
        assert f"{words} {MARK}" in text, words
    assert f"é-{MARK}" in text
    assert text.count(f"uploads/{SHARED}-") == 2
    assert leaver.theirs.submission.rpartition("/")[2] not in text

    hidden = ("seed", "secret_hash", "join_code")
    rows = [row for rows in whole_database(database).values() for row in rows]
    assert not [row[name] for row in rows for name in hidden if name in row and row[name] in text]

    account = json.loads(zipfile.ZipFile(io.BytesIO(response.content)).read("account.json"))
    assert [course["member"]["role"] for course in account["courses"]] == ["learner", "learner", "assistant"]
    assert account["courses"][1]["assignments"][0]["grade"]["points"] == 1
    assert readable(admin.get(f"/api/v1/admin/users/{leaver.user.id}/export.zip")) == text


def test_a_suspension_clears_the_queue_and_keeps_the_user_out(
    web, browser, ada, admin, finish, claim, commit
):
    grace = web.site.accounts.find("grace")
    token = {"Authorization": f"Bearer {web.site.accounts.new_api_token(grace)}"}
    graded, running, queued = (browser.submit().rpartition("/")[2] for _ in range(3))
    finish(timed())
    job, others = claim(), ada.submit()
    suspension = f"/api/v1/admin/users/{grace.id}/suspension"

    call(admin, "PUT", suspension)

    statuses = [commit(submissions.find, each, grace).status for each in (graded, running, queued)]
    assert statuses == ["finished", "cancelled", "cancelled"]
    assert not commit(queue.renew, job)
    assert ada.get(others).json()["status"] == "queued"
    assert (browser.is_signed_in(), on_board(ada)) == (False, [])
    assert browser.get("/api/v1/account", headers=token).status_code == 401
    assert "suspended" not in browser.send_form("/sign-in", name="grace", password="a wrong one").text
    assert "is suspended" in browser.send_form("/sign-in", name="grace", password=PASSWORD).text
    with pytest.raises(SuspendedError):
        commit(users.lock_active, grace)

    call(admin, "DELETE", suspension)

    assert (browser.is_signed_in(), on_board(ada)) == (False, ["grace"])
    assert browser.get("/api/v1/account", headers=token).status_code == 200
    assert led_to(browser.send_form("/sign-in", name="grace", password=PASSWORD)) == "/"


def test_an_admin_cannot_suspend_or_remove_themselves(admin):
    for action in ("suspend", "remove"):
        assert admin.send_form(f"/admin/users/{admin.user.id}/{action}", name="admin-1").status_code == 403


def test_a_name_can_be_kept_off_leaderboards(ada, stranger, finish):
    ada.submit()
    finish(timed())

    assert ada.patch("/api/v1/account", json={"anonymous": True}).json() == ada.get("/api/v1/account").json()
    assert on_board(stranger) == ["(anonymous)"]
    page = text_of(stranger.get(f"/problems/{add_one.SLUG}/tabs/leaderboard"))
    assert "(anonymous)" in page
    assert "ada" not in page

    ada.patch("/api/v1/account", json={"anonymous": False})
    assert on_board(stranger) == ["ada"]


@pytest.mark.parametrize("setting", ["laptop", "cluster"])
def test_users_are_found_and_ordered_without_their_accents(web, admin):
    for name in ("Zoë", "Émile", "emile", "Łukasz", "eva", "Søren.Müller", "a_b"):
        web.site.accounts.create(name, None)

    def names(**query):
        return [user["name"] for user in admin.get("/api/v1/admin/users", params=query).json()]

    assert names() == ["a_b", "admin-1", "emile", "Émile", "eva", "Łukasz", "Søren.Müller", "Zoë"]
    assert names(after="emile", limit=2) == ["Émile", "eva"]
    assert names(search="soren.MULLER") == ["Søren.Müller"]
    assert names(search="e\N{COMBINING ACUTE ACCENT}mi") == ["emile", "Émile"]
    assert names(search="_") == ["a_b"]
