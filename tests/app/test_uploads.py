"""Uploading through the pages, the API and `problem push`. Tests play the verifying worker."""

from contextlib import nullcontext
from datetime import timedelta
from unittest.mock import Mock

import pytest

from app.cli.uploads import push
from app.cli.verification import findings_on
from grader.errors import GraderError
from grader.problems import load_problem
from grader.problems.archive import read_zip
from store import trust, verifications
from tests.app.conftest import at_once, served
from tests.app.open_form import OpenForm
from tests.app.taught_course import assignment_fields, followed, in_days, led_to, text_of
from tests.e2e import add_one
from tests.store.folder_reads import reads_in_transactions
from tests.store.results import timed
from tests.store.uploading import FAULTY, SLUG, package, verify

PROBLEM = f"/api/v1/problems/{SLUG}"


def send(client, files=None, csrf_token=None, **fields):
    data = {"csrf_token": csrf_token or client.csrf_token(), **fields}
    content = files if isinstance(files, bytes) else (files or package()).zipped()
    return client.post("/uploads", data=data, files={"file": ("problem.zip", content)})


@pytest.fixture
def trusted(signed_in, commit):
    def trusted(name):
        client = signed_in(name, "instructor")
        commit(trust.set_trusted, client.user.id, True)
        return client

    return trusted


@pytest.fixture
def owner(trusted):
    return trusted("instructor-1")


def test_an_instructor_uploads_only_while_an_admin_trusts_them(signed_in):
    admin, instructor = signed_in("admin-1", "admin"), signed_in("instructor-1", "instructor")
    signed_in("learner-1")
    assert send(instructor).status_code == 403
    assert "once an admin has trusted you" in text_of(instructor.get("/uploads"))
    assert "No instructor has this name" in admin.send_form("/admin/uploaders", account="learner-1").text

    led_to(admin.send_form("/admin/uploaders", account="Instructor-1"))
    assert "waits until one starts" in text_of(followed(instructor, send(instructor)))

    led_to(admin.send_form(f"/admin/uploaders/{instructor.user.id}/remove"))
    assert send(instructor).status_code == 403


def test_a_problem_is_served_by_every_web_process_once_it_has_passed(owner, stranger, commit, new_app):
    page = led_to(send(owner, package(figure_js="// Mine", reference_py="raise SystemExit")))
    assert stranger.get(PROBLEM).status_code == 404

    commit(verify)

    assert "It is listed for everyone" in text_of(owner.get(page))
    with served(new_app()) as other:
        for url in ("", other.url):
            assert stranger.get(f"{url}/problems/{SLUG}/figure.js").text == "// Mine"
            assert stranger.get(f"{url}/problems/{SLUG}/reference.py").status_code == 404
            assert "Add one" in stranger.get(f"{url}/problems/{SLUG}").text


def test_a_version_that_fails_shows_its_faults_and_changes_nothing(owner, commit):
    send(owner), commit(verify)
    before = owner.get(PROBLEM).json()

    page = led_to(send(owner, package(reference_py="# 2")))
    commit(verify, FAULTY)

    assert owner.get(PROBLEM).json() == before
    assert "The site keeps the version that it had. Mend the faults" in text_of(owner.get(page))
    assert "&lt;b&gt;mended&lt;/b&gt; it must be" in owner.get(page).text


@pytest.mark.parametrize(
    ("content", "status", "reason"),
    [
        (b"not a zip", 422, "This is not a zip file"),
        (bytes(3_000_000), 413, "A zip may have up to 2 MB"),
        (package(problem_toml="\nnonsense"), 422, "problem.toml: Expected '='"),
        (package(reference_py="\ndef"), 422, "SyntaxError"),
        (package("vector-add"), 403, "vector-add is built in"),
        (package(add_one.SLUG), 403, "installed as a folder"),
    ],
    ids=range(6),
)
def test_what_needs_no_worker_is_refused_at_once(owner, content, status, reason):
    refusal = send(owner, content)

    assert (refusal.status_code, reason in text_of(refusal)) == (status, True)
    assert owner.get("/api/v1/uploads").json() == []


def test_only_the_owner_and_admins_replace_a_problem(owner, trusted, signed_in):
    other, admin = trusted("instructor-2"), signed_in("admin-1", "admin")
    rivals = at_once(send, [owner, other])
    assert sorted(each.status_code for each in rivals) == [303, 403]
    winner, loser = (owner, other) if rivals[0].status_code == 303 else (other, owner)

    page = led_to(send(admin, package(statement_md="By the admin.")))
    assert winner.get(f"/api/v1{page}").json()["owner"] == winner.user.name

    led_to(admin.send_form(f"{page}/owner", account=loser.user.name))
    assert [send(each).status_code for each in (winner, loser)] == [403, 303]


def test_a_withdrawn_problem_keeps_its_results_and_an_old_version_comes_back(
    owner, signed_in, commit, finish
):
    ada = signed_in("ada")
    first = led_to(send(owner))
    commit(verify)
    version, submission = ada.get(PROBLEM).json()["version"], ada.submit(problem=SLUG)
    finish(timed())
    old_tab = OpenForm(owner, first, "/uploads/{upload_id}/withdraw")

    second = led_to(send(owner, package(reference_py="# 2")))
    commit(verify)
    assert old_tab.send().status_code == 409

    led_to(owner.send_form(f"{second}/withdraw"))
    assert ada.get(PROBLEM).status_code == 404
    assert ada.get(submission).json()["verdict"] == "accepted"
    assert ada.get(submission.removeprefix("/api/v1")).status_code == 200

    led_to(owner.send_form(f"{first}/publish"))
    assert ada.get(PROBLEM).json()["version"] == version
    assert read_zip(owner.get(f"/api/v1{first}/zip").content) == package()


def assign(instructor, **changes):
    course = led_to(instructor.send_form("/courses", name="GPUs", time_zone="UTC"))
    fields = assignment_fields(problem=[SLUG], **{f"points-{SLUG}": "5"}, **changes)
    led_to(instructor.send_form(f"{course}/new-assignment", **fields))
    return course


def test_only_an_admin_withdraws_what_another_course_still_needs(owner, signed_in, commit):
    admin, other = signed_in("admin-1", "admin"), signed_in("instructor-2", "instructor")
    page = led_to(send(owner))
    commit(verify)
    assign(owner)
    theirs = assign(other)

    assert "only an admin can withdraw it" in owner.send_form(f"{page}/withdraw").text
    assert other.get(PROBLEM).status_code == 200
    led_to(admin.send_form(f"{page}/withdraw"))

    led_to(owner.send_form(f"{page}/publish"))
    led_to(other.send_form(f"{theirs}/archive"))
    led_to(owner.send_form(f"{page}/withdraw"))
    assert other.get(PROBLEM).status_code == 404


def test_another_courses_plans_do_not_hide_a_problem_from_its_owner(owner, signed_in, stranger, commit):
    send(owner), commit(verify)

    assign(signed_in("instructor-2", "instructor"), opens_at=in_days(1), unlisted=[SLUG])

    assert [each.get(PROBLEM).status_code for each in (owner, stranger)] == [200, 404]


def test_no_page_reads_problem_folders_in_a_transaction(owner, signed_in, commit, monkeypatch):
    admin, reads = signed_in("admin-1", "admin"), reads_in_transactions(monkeypatch)
    send(owner)
    upload_id = commit(verify)

    for path in ("/", f"/problems/{SLUG}", f"/uploads/{upload_id}", "/api/v1/tracks", "/admin/queue"):
        admin.get(path, follow_redirects=True).raise_for_status()
    assert reads == set()


def test_a_late_click_on_cancel_does_not_withdraw_the_problem(owner, commit):
    cancel = OpenForm(owner, led_to(send(owner)), "/uploads/{upload_id}/withdraw")
    commit(verify)

    assert cancel.send().status_code == 409
    assert owner.get(PROBLEM).status_code == 200


def test_an_upload_that_has_not_passed_cannot_be_made_live(owner, commit):
    page = led_to(send(owner))
    assert owner.send_form(f"{page}/publish").status_code == 409
    commit(verify, FAULTY)
    assert owner.send_form(f"{page}/publish").status_code == 409


def test_push_prints_the_findings_and_exits_by_them(web, owner, commit, tmp_path, capsys, monkeypatch):
    findings = [(FAULTY,), ()]
    monkeypatch.setattr("app.cli.uploads.sleep", lambda _: commit(verify, *findings.pop(0)))
    server = {"url": web.url, "token": web.site.accounts.new_api_token(owner.user)}
    folder = package("Lab 1").write(tmp_path)

    with pytest.raises(SystemExit, match="1"):
        push(folder, SLUG, **server)
    assert f"FAIL  {SLUG}: reference.py:3: <b>mended</b>" in capsys.readouterr().out

    push(folder, SLUG, **server)
    assert f"Version {owner.get(PROBLEM).json()['version']} is live" in capsys.readouterr().out


def test_push_and_the_page_say_when_the_platform_has_failed(web, owner, commit, tmp_path, monkeypatch):
    pages = []

    def fail_once(_):
        upload_id = commit(verify, FAULTY, platform_failed=True)
        pages.append(text_of(owner.get(f"/uploads/{upload_id}")))

    monkeypatch.setattr(verifications, "RETRY_PAUSE", timedelta(0))
    monkeypatch.setattr("app.cli.uploads.sleep", fail_once)
    with pytest.raises(SystemExit, match="3"):
        push(package().write(tmp_path), SLUG, url=web.url, token=web.site.accounts.new_api_token(owner.user))

    assert ["it will be tried again" in page for page in pages] == [True, True, False]
    assert "your files have not been judged" in pages[-1]

    send(owner)
    commit(verify)
    assert owner.get(PROBLEM).status_code == 200


def test_faults_do_not_count_if_the_grader_has_broken_meanwhile(monkeypatch):
    from grader.verify import Finding

    broken = Mock(self_test=Mock(side_effect=GraderError))
    monkeypatch.setattr("app.cli.verification.open_grader", lambda *_: nullcontext(broken))
    monkeypatch.setattr("grader.verify.verify", lambda *_: [Finding("starter.py", False, "internal error")])

    with pytest.raises(GraderError):
        list(findings_on(None, [load_problem(add_one.FOLDER)]))
