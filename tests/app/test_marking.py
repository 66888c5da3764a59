"""Changing grades, commenting on code and comparing it, through the pages and the API."""

import io
import json
import zipfile

import pytest

from grader.problems.catalog import BUILT_IN_PROBLEMS
from tests.app.open_form import OpenForm
from tests.app.taught_course import assignment_fields, followed, in_days, led_to, teach, text_of
from tests.app.test_course_privacy import send
from tests.e2e import add_one
from tests.store.results import failed, partial, timed

MARKUP = "<b>&"


@pytest.fixture
def term(signed_in, finish):
    teacher, learner = signed_in("instructor-1", "instructor"), signed_in("learner-1")
    term = teach(teacher, learner, finish, "x")
    term.teacher, term.learner, term.api = teacher, learner, f"/api/v1{term.assignment}"
    term.work = f"{term.assignment}/learners/{learner.user.id}"
    for client in (teacher, learner):
        client.token = client.csrf_token()
    return term


def test_a_grade_set_in_the_api_reaches_the_learner_and_the_export(term):
    grade = f"{term.api}/grades/{term.learner.user.id}/{add_one.SLUG}"
    cell = send(term.teacher, "PUT", grade, points=6.5, comment=MARKUP).json()
    assert (cell["points"], cell["override"]["made_by"]) == (6.5, "instructor-1")

    page = term.learner.get(term.assignment)
    assert "Set by hand: 10 → 6.5 instructor-1" in text_of(page)
    assert MARKUP in text_of(page) and MARKUP not in page.text
    assert "6.5 by hand" in text_of(term.teacher.get(term.assignment))
    for address in (f"/api/v1{term.course}", term.api, term.assignment):
        export = term.teacher.get(f"{address}/grades.csv?format=canvas")
        assert "One x,,x,learner-1,,6.5" in export.text
        assert export.headers["Content-Disposition"].endswith('grades-for-canvas.csv"')

    assert send(term.teacher, "PUT", grade, comment="No points").status_code == 422
    assert send(term.teacher, "PUT", grade.replace(add_one.SLUG, "rope"), points=1).status_code == 404
    assert term.teacher.get(f"{term.api}/grades.csv?format=sakai").status_code == 422

    send(term.teacher, "DELETE", grade).raise_for_status()
    assert term.learner.get(f"{term.api}/grades").json()["lines"][0]["points"] == 10


def test_an_excused_learner_is_shown_as_such_on_every_page(term):
    excused = send(term.teacher, "PUT", f"{term.api}/excuses/{term.learner.user.id}", comment="Ill.").json()

    assert (excused["excused"], excused["possible"]) == (True, 0)
    assert "Excused" in text_of(term.learner.get(term.course))
    for address in (term.assignment, f"{term.course}/gradebook", term.work):
        assert "Excused" in text_of(term.teacher.get(address))


def test_a_refused_or_overtaken_grade_comes_back_as_it_was_typed(term):
    tab, other = (OpenForm(term.teacher, term.work, term.work + "/override") for _ in range(2))
    del tab.fields["excused"]  # The other button.
    refused = tab.send(problem=add_one.SLUG, points="-1", comment="Typed at length")
    assert "The points must be at least 0." in text_of(refused)
    assert "Typed at length" in text_of(refused)

    led_to(other.send(excused="on", comment="Theirs"))
    overtaken = tab.send(excused="on", comment="Typed at length")
    assert overtaken.status_code == 422
    assert "Theirs" in text_of(overtaken) and "Typed at length" in text_of(overtaken)


def test_voiding_and_commenting_reach_the_learner(term):
    review = f"/api/v1{term.review}"
    send(term.teacher, "PUT", f"{review}/void", comment="Copied.").raise_for_status()
    first, again = (send(term.teacher, "POST", f"{review}/comments", line=1, text=MARKUP) for _ in range(2))
    assert first.json() == again.json()
    for line, text in ((0, "a"), (10**30, "a"), (1, " "), (1, "\0")):
        assert send(term.teacher, "POST", f"{review}/comments", line=line, text=text).status_code == 422

    assert "was voided: 10 → 0" in text_of(term.learner.get(term.assignment))
    assert "Voided in Week x, Course x. Read 2 comments" in text_of(term.learner.get(term.submission))
    page = term.learner.get(term.review)
    assert "Copied." in text_of(page) and MARKUP in text_of(page) and MARKUP not in page.text

    send(term.teacher, "DELETE", f"{review}/comments/{first.json()['id']}").raise_for_status()
    send(term.teacher, "DELETE", f"{review}/void").raise_for_status()
    assert [each["text"] for each in term.learner.get(f"{review}/comments").json()] == ["Comment x"]
    assert term.learner.get(f"{term.api}/grades").json()["lines"][0]["points"] == 10


def test_an_attempt_that_was_cancelled_as_it_ran_is_listed_and_can_be_given_back(term, claim, signed_in):
    led_to(
        OpenForm(term.teacher, f"{term.assignment}/edit", f"{term.assignment}/edit").send(max_attempts="9")
    )
    admin = signed_in("admin-1", "admin")
    admin.token = admin.csrf_token()

    def left():
        return term.learner.get(f"{term.api}/grades").json()["lines"][0]["cells"][0]["attempts_left"]

    def cancelled_by(client):
        submission = term.learner.submit()
        claim()
        send(client, "POST", f"{submission}/cancel").raise_for_status()
        return term.assignment + submission.removeprefix("/api/v1")

    before = left()
    assert (term.teacher.get(cancelled_by(admin)).status_code, left()) == (404, before)

    review = cancelled_by(term.learner)
    assert left() == before - 1
    assert "Cancelled" in text_of(term.learner.get(term.assignment))
    assert "Cancelled" in text_of(term.teacher.get(review))

    led_to(term.teacher.send_form(f"{review}/void"))
    assert left() == before


def test_an_assistant_deletes_only_their_own_comments_and_exports_them(term, signed_in):
    assistant = signed_in("assistant-1")
    assistant.token = assistant.csrf_token()
    send(term.teacher, "POST", f"/api/v1{term.course}/assistants", account="assistant-1").raise_for_status()
    comments = f"/api/v1{term.review}/comments"
    send(assistant, "POST", comments, line=1, text="On a line.").raise_for_status()
    send(assistant, "PUT", f"/api/v1{term.review}/void", comment="On a grade.").raise_for_status()
    teachers, own = (f"{comments}/{each['id']}" for each in assistant.get(comments).json())

    archive = zipfile.ZipFile(io.BytesIO(assistant.get("/api/v1/account/export.zip").content))
    written = json.loads(archive.read("account.json"))["comments_written"]
    assert [each["text"] for each in written] == ["On a line.", "On a grade."]

    assert assistant.get(term.review).text.count('/remove"') == 1
    assert [send(assistant, "DELETE", each).status_code for each in (teachers, own)] == [422, 204]
    assert [each["text"] for each in assistant.get(comments).json()] == ["Comment x"]


def test_partial_credit_is_shown_in_a_review_and_is_not_called_solved(term, finish):
    led_to(term.teacher.send_form(f"{term.review}/void"))
    submission = term.learner.submit().removeprefix("/api/v1")
    finish(partial())

    assert "earns 3.75 points" in text_of(term.learner.get(term.assignment + submission))
    assert "0 of 2 solved" in text_of(term.learner.get(term.course))


def test_both_sides_see_what_a_regrade_changed(term):
    applied = followed(term.teacher, term.teacher.send_form(f"{term.regrade}/apply"))

    assert "Grades that changed Learner Before After Change One x learner-1 · x 10 0 −10" in text_of(applied)
    assert "Regraded: 10 → 0 instructor-1" in text_of(term.learner.get(term.assignment))


def test_the_last_date_and_the_limit_are_set_and_removed_in_the_form(term, finish):
    def edit(**fields):
        return OpenForm(term.teacher, f"{term.assignment}/edit", f"{term.assignment}/edit").send(**fields)

    assert "cannot come before the deadline" in text_of(edit(closes_at=in_days(1)))
    assert "The limit on attempts must be a whole number" in text_of(edit(max_attempts="1.5"))
    led_to(edit(closes_at=in_days(30), max_attempts="3"))
    led_to(edit(title="Renamed"))

    assert "1 attempt left" in text_of(term.learner.get(f"/problems/{add_one.SLUG}"))
    for _ in range(2):
        term.learner.submit()
        finish(timed())
    assert "no attempt left" in text_of(term.learner.get(f"/problems/{add_one.SLUG}"))
    shown = text_of(term.learner.get(term.assignment))
    assert "over the limit" in shown and "Nothing counts after" in shown

    led_to(edit(closes_at="", max_attempts=""))
    saved = term.teacher.get(term.api).json()
    assert (saved["closes_at"], saved["max_attempts"]) == (None, None)


def test_the_model_opens_after_the_last_date_although_lateness_is_free(term):
    def is_open(closes_at):
        fields = assignment_fields(due_at=in_days(-3), late_percent="0", closes_at=closes_at)
        led_to(OpenForm(term.teacher, f"{term.assignment}/edit", f"{term.assignment}/edit").send(**fields))
        return "def solve" in term.learner.get(f"/problems/{add_one.SLUG}/tabs/solution").text

    assert not is_open(in_days(-1))
    send(term.teacher, "DELETE", f"{term.api}/extensions/{term.learner.user.id}").raise_for_status()
    assert [is_open(""), is_open(in_days(1)), is_open(in_days(-1))] == [False, False, True]


def test_the_staff_get_the_sources_and_a_report_of_those_that_are_alike(term, signed_in, finish):
    source = (BUILT_IN_PROBLEMS / "gla-scan/solutions/accepted/chunked.py").read_text()
    model = (add_one.FOLDER / "solutions/accepted/model.py").read_text()
    for number, text in enumerate([source, f"# {MARKUP}\n{source}", model, model], 3):
        learner = signed_in(f"learner-{number}")
        learner.send_form("/join", code=term.join.rpartition("/")[2])
        address = learner.submit(text)
        finish(failed("a") if number == 4 else timed())

    assert term.teacher.get(address).json()["source"] == learner.get(address).json()["source"] == model
    with zipfile.ZipFile(io.BytesIO(term.teacher.get(f"{term.api}/sources.zip").content)) as files:
        assert files.read(f"{add_one.SLUG}/learner-3.py").decode() == source

    page = term.teacher.get(f"{term.assignment}/similarity/{add_one.SLUG}")
    assert "5 learners compared" in text_of(page)
    assert "learner-3 (100%) and learner-4 (100%)" in text_of(page)
    assert "learner-5" not in page.text and MARKUP not in page.text


def test_work_under_a_merged_account_is_reviewed_and_downloaded_as_the_learners(term, signed_in, finish):
    kept = signed_in("learner-3")
    kept.send_form("/join", code=term.join.rpartition("/")[2])
    merge = f"/api/v1{term.course}/members/{kept.user.id}/merge"
    send(term.teacher, "POST", merge, duplicate_id=term.learner.user.id).raise_for_status()
    led_to(term.teacher.send_form(f"{term.regrade}/apply"))

    assert "Comment x" in text_of(kept.get(term.review))
    shown = text_of(kept.get(term.assignment))
    assert "1 comment" in shown and "Regraded: 10 → 0" in shown
    with zipfile.ZipFile(
        io.BytesIO(term.teacher.get(f"{term.api}/sources.zip?unsolved=true").content)
    ) as files:
        assert files.namelist() == [f"{add_one.SLUG}/learner-3.py", "index.csv"]
