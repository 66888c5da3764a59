from datetime import timedelta

import pytest
from sqlalchemy import update

from app.courses.leaving import remove_account
from app.lti import passback, scores
from app.lti.passback import Passback
from store.columns import now
from store.course_tables import CourseRow, MemberRow
from tests.app.conftest import at_once
from tests.app.lti.lms import INSTRUCTOR, choose, person
from tests.app.lti.term import register
from tests.app.open_form import OpenForm
from tests.app.taught_course import in_days, led_to, text_of
from tests.app.test_privacy import all_rows
from tests.e2e import add_one


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    """Each look is a turn."""
    monkeypatch.setattr(passback, "PAUSE", timedelta())
    monkeypatch.setattr(passback, "_REST_PER_CPU_SECOND", timedelta())


def after_a_turn(term):
    term.passback.look()
    return term.there.grades()


def edit(term, **changes):
    led_to(OpenForm(term.teacher, f"{term.assignment}/edit", f"{term.assignment}/edit").send(**changes))


def read_roster(term):
    term.api("POST", f"{term.course}/lms/roster").raise_for_status()


def join_by_code(term, browser):
    led_to(browser.send_form("/join", code=term.api("GET", term.course).json()["join_code"]))
    return term.members()["grace"]["user_id"]


def enrolled_long_ago(commit):
    commit(lambda session: session.execute(update(MemberRow).values(joined_at=now() - timedelta(30))).close())


def test_each_change_of_a_grade_arrives_and_nothing_else_is_sent(term, commit):
    read_roster(term)
    enrolled_long_ago(commit)
    assert after_a_turn(term) == {}

    ada = term.enter("ada")
    term.solve(ada)
    assert after_a_turn(term) == after_a_turn(term) == {"ada": (10, 15)}
    assert term.there.received == 1
    (submitted,) = ada.get("/api/v1/submissions").json()["submissions"]
    assert term.there.scores["0", "id-ada"]["submission"]["submittedAt"][:23] == submitted["created_at"][:23]

    term.set_grade("ada", "vector-add", points=2.5)
    assert after_a_turn(term) == {"ada": (12.5, 15)}

    term.set_grade("ada", "vector-add", excused=True)
    assert after_a_turn(term) == {"ada": (10, 10)}

    term.enter("cy").submit()
    edit(term, due_at=in_days(-0.5))
    assert after_a_turn(term) == {"ada": (8, 10), "bob": (0, 15)}

    term.set_grade("ada", add_one.SLUG, excused=True)
    edit(term, due_at=in_days(1))
    assert after_a_turn(term) == {"ada": None, "bob": None}


def test_columns_are_found_on_every_page_and_forgotten_when_deleted(term):
    term.assign("Week two"), term.assign("Week three")
    term.there.add_link(term.there.links[0].item)
    term.solve(term.enter("ada"))

    term.passback.look()
    assert [term.there.grades(link) for link in range(4)] == [{"ada": (10, 15)}] * 4

    del term.there.line_items["1"]
    term.send_now()
    assert [each["columns"] for each in term.status()["assignments"]] == [2, 0, 1]


def test_a_launch_names_a_column_that_has_lost_its_resource_id(term):
    del term.there.line_items["0"]["resourceId"]
    term.solve(term.enter("ada"))
    assert after_a_turn(term) == {}

    term.enter("bob", link=0)
    term.send_now()
    assert term.there.grades() == {"ada": (10, 15)}


@pytest.mark.parametrize("failing", ["/token", "/scores"])
def test_a_grade_arrives_after_an_outage_which_the_instructor_is_shown(term, lms, monkeypatch, failing):
    monkeypatch.setattr(scores, "_FIRST_RETRY", timedelta())
    term.solve(term.enter("ada", link=0))
    lms.failure = lambda path: path.endswith(failing) and 503

    assert after_a_turn(term) == after_a_turn(term) == {}
    assert "Grades are not reaching the LMS" in text_of(term.teacher.get(term.course))
    assert "Week one Campus answered 503" in text_of(term.teacher.get(f"{term.course}/lms"))

    lms.failure = None
    assert after_a_turn(term) == {"ada": (10, 15)}
    assert (term.status()["failures"], term.status()["failure"]) == ([], None)
    assert "not reaching" not in term.teacher.get(term.course).text


def test_a_refused_grade_waits_for_its_retry_and_holds_up_no_other(term, lms):
    for name in ("ada", "bob"):
        term.solve(term.enter(name))
    ada = term.there.members.pop(1)

    assert after_a_turn(term) == {"bob": (10, 15)}
    (failure,) = term.status()["failures"]
    assert (failure["learner"]["full_name"], "403" in failure["reason"]) == ("Ada", True)

    term.there.members.append(ada)
    assert "ada" not in after_a_turn(term)
    term.send_now()
    assert term.there.grades()["ada"] == (10, 15)


def test_a_grade_whose_answer_was_lost_is_put_right_when_it_changes_back(term, lms, monkeypatch):
    term.solve(term.enter("ada"))
    term.passback.look()
    term.set_grade("ada", add_one.SLUG, points=1)

    answer = lms.answer
    monkeypatch.setattr(
        lms, "answer", lambda request: (504, "", {}) if request.json and answer(request) else answer(request)
    )
    assert after_a_turn(term) == {"ada": (1, 15)}

    monkeypatch.setattr(lms, "answer", answer)
    term.set_grade("ada", add_one.SLUG, points=10)
    assert after_a_turn(term) == {"ada": (10, 15)}


def test_an_lms_may_want_its_own_audience(term, web, lms):
    term.solve(term.enter("ada"))
    lms.audience = "https://api.lms.example/token"
    assert after_a_turn(term) == {}
    assert "gave no access token. invalid_client" in term.status()["failure"]

    register(web, lms, audience=lms.audience)
    assert after_a_turn(term) == {"ada": (10, 15)}


def test_of_several_web_processes_one_sends_a_grade(term, database):
    term.solve(term.enter("ada"))
    at_once(Passback.look, [Passback(database) for _ in range(4)])

    assert term.there.received == 1


def test_a_learner_whom_the_lms_does_not_know_is_shown_until_they_are_merged(term, browser):
    code = term.api("GET", term.course).json()["join_code"]
    led_to(browser.send_form("/join", code=code))
    term.solve(browser)
    term.enter("ada")
    assert after_a_turn(term) == {}
    assert [each["account"] for each in term.status()["unknown"]] == ["grace"]

    ids = {name: member["user_id"] for name, member in term.members().items()}
    term.api(
        "POST", f"{term.course}/members/{ids['grace']}/merge", duplicate_id=ids["ada"]
    ).raise_for_status()
    assert after_a_turn(term) == {"ada": (10, 15)}
    assert term.status()["unknown"] == []


def test_next_terms_grades_go_to_next_terms_columns(term, lms):
    ada = term.enter("ada", link=0)
    term.passback.look()
    copy = term.api("POST", f"{term.course}/copy", name="Spring", shift_days=0).json()["id"]
    led_to(term.teacher.send_form(f"{term.course}/archive"))
    assert term.api("GET", f"/courses/{copy}/lms").json() is None

    # The LMS has copied its course too, with links that still name the old assignment.
    spring = lms.course("spring", person("teacher", INSTRUCTOR), person("ada"))
    spring.add_link(term.there.links[0].item)
    led_to(term.teacher.send_form(spring.launch(term.teacher, "teacher", 0).url.path, course=copy))

    assert spring.launch(ada, "ada", 0).url.path == f"/courses/{copy}/assignments/2"
    term.solve(ada)
    assert (after_a_turn(term), spring.grades()) == ({}, {"ada": (10, 15)})


def test_an_archived_course_rests_only_when_its_grades_have_arrived(term, lms, commit, monkeypatch):
    monkeypatch.setattr(scores, "_FIRST_RETRY", timedelta())
    term.solve(term.enter("ada", link=0))
    commit(lambda session: session.execute(update(CourseRow).values(archived_at=now())).close())
    monkeypatch.setattr(passback, "_LAST_VERDICTS", timedelta())

    lms.failure = lambda path: path.endswith("/scores") and 500
    assert after_a_turn(term) == {}
    lms.failure = None
    assert after_a_turn(term) == {"ada": (10, 15)}

    before = commit(all_rows)
    term.passback.look()
    assert commit(all_rows) == before


def test_nothing_stays_of_a_removed_account_or_a_deleted_course(term, web, commit):
    term.api("POST", f"{term.course}/lms/roster")
    term.solve(term.enter("ada", link=0))
    term.passback.look()
    term.there.launch_form(term.teacher, "ada").send()
    assert "id-ada" in repr(commit(all_rows))

    remove_account(web.site.database, web.site.accounts.find("ada@uni.example"))
    assert not any(text in repr(commit(all_rows)) for text in ("id-ada", "ada@", "'Ada'"))

    for step in ("archive", "delete"):
        led_to(term.teacher.send_form(f"{term.course}/{step}", name="GPUs"))
    left = commit(all_rows)
    assert [table for table in left if table.startswith("lti_") and left[table]] == ["lti_platforms"]
    assert len(left["identities"]) == len(left["users"]) == 1


def test_grades_still_arrive_after_a_reset_of_the_password(term, web, browser, new_client):
    choose(browser, term.there.launch(browser, "ada", 0), "signed-in")
    term.solve(browser)

    web.site.accounts.reset_password(web.site.accounts.find("grace"), "long enough password")
    read_roster(term)
    term.set_grade("grace", "vector-add", points=5)

    assert after_a_turn(term) == {"ada": (15, 15)}
    assert "ada" not in term.members()
    page = text_of(term.there.launch(new_client(), "ada", 0))
    assert (
        "come from the account grace. Another account's would replace them. If it is yours, sign in" in page
    )


def test_after_a_reset_only_an_admin_removes_an_identity_that_was_not_theirs(
    term, web, lms, browser, signed_in
):
    choose(browser, term.there.launch(browser, "bob", 0), "signed-in")
    grace = web.site.accounts.find("grace")
    web.site.accounts.reset_password(grace, "long enough password")
    browser.cookies.clear()
    browser.cookies["kernelgrade"] = web.site.accounts.sign_in(grace)

    page = term.there.launch(browser, "ada", 0)
    assert choose(browser, page, "signed-in").status_code == 409
    assert "grace is connected to someone else in Campus" in text_of(page)

    admin, address = signed_in("admin-1", "admin"), f"/admin/users/{grace.id}"
    assert "Disconnect Campus" in admin.get(address).text
    led_to(admin.send_form(f"{address}/identities/disconnect", issuer=lms.url))

    choose(browser, term.there.launch(browser, "ada", 0), "signed-in")
    term.solve(browser)

    assert after_a_turn(term) == {"ada": (10, 15)}


def test_a_reset_lets_nobody_keep_a_grade_and_earn_another_for_a_friend(term, web, browser):
    choose(browser, term.there.launch(browser, "ada", 0), "signed-in")
    term.solve(browser)
    assert after_a_turn(term) == {"ada": (10, 15)}

    grace = web.site.accounts.find("grace")
    web.site.accounts.reset_password(grace, "long enough password")
    browser.cookies.clear()
    browser.cookies["kernelgrade"] = web.site.accounts.sign_in(grace)
    choose(browser, term.there.launch(browser, "bob", 0), "signed-in")
    term.set_grade("grace", add_one.SLUG, points=4)

    assert after_a_turn(term) == {"ada": (4, 15)}


def test_a_roster_sends_no_zero_over_a_removed_accounts_grade(term, web):
    term.solve(term.enter("ada"))
    edit(term, due_at=in_days(-0.5))
    assert after_a_turn(term) == {"ada": (8, 15)}

    remove_account(web.site.database, web.site.accounts.find("ada@uni.example"))
    read_roster(term)

    assert after_a_turn(term) == {"ada": (8, 15)}


def test_a_merged_line_returns_to_the_lms_when_its_learner_launches_after_a_removal(term, web, browser):
    grace = join_by_code(term, browser)
    term.enter("ada")
    term.api("POST", f"{term.course}/members/{grace}/merge", duplicate_id=term.members()["ada"]["user_id"])
    term.solve(browser)
    edit(term, due_at=in_days(-0.5))
    assert after_a_turn(term) == {"ada": (8, 15)}

    remove_account(web.site.database, web.site.accounts.find("ada@uni.example"))
    read_roster(term)
    assert after_a_turn(term) == {"ada": (8, 15)}

    choose(browser, term.there.launch(browser, "ada", 0), "signed-in")
    term.set_grade("grace", "vector-add", points=1)
    assert after_a_turn(term) == {"ada": (9, 15)}


def test_the_zero_of_an_unused_account_is_cleared_when_its_learner_connects_their_own(term, browser, commit):
    grace = join_by_code(term, browser)
    read_roster(term)
    enrolled_long_ago(commit)
    edit(term, due_at=in_days(-0.5))
    assert after_a_turn(term)["ada"] == (0, 15)

    term.api("PUT", f"{term.assignment}/excuses/{grace}", comment="Ill.").raise_for_status()
    choose(browser, term.there.launch(browser, "ada", 0), "signed-in")

    assert after_a_turn(term)["ada"] is None


@pytest.mark.parametrize("standing", ["solved", "excused"])
def test_an_unused_account_gets_no_zero_while_an_unnamed_learner_may_be_its_owner(
    term, browser, commit, standing
):
    grace = join_by_code(term, browser)
    read_roster(term)
    term.enter("bob")
    enrolled_long_ago(commit)
    if standing == "solved":
        term.solve(browser)
    else:
        term.api("PUT", f"{term.assignment}/excuses/{grace}", comment="Ill.").raise_for_status()

    edit(term, due_at=in_days(-0.5))
    assert after_a_turn(term) == {"bob": (0, 15)}

    choose(browser, term.there.launch(browser, "ada", 0), "signed-in")
    ada = {"ada": (8, 15)} if standing == "solved" else {}
    assert after_a_turn(term) == ada | {"bob": (0, 15), "cy": (0, 15)}


def connect(term, there):
    page = there.launch(term.teacher, "teacher")
    led_to(term.teacher.send_form(page.url.path, course=term.course.removeprefix("/courses/")))


def test_connecting_again_puts_right_what_changed_meanwhile_on_either_side(term):
    term.solve(term.enter("ada"))
    term.enter("bob")
    edit(term, due_at=in_days(-0.5))
    assert after_a_turn(term) == {"ada": (8, 15), "bob": (0, 15)}

    term.api("DELETE", f"{term.course}/lms").raise_for_status()
    bob = term.members()["bob"]["user_id"]
    term.api("PUT", f"{term.assignment}/excuses/{bob}", comment="Ill.").raise_for_status()
    term.there.scores["0", "id-ada"]["scoreGiven"] = 1
    assert term.status() is None
    assert after_a_turn(term) == {"ada": (1, 15), "bob": (0, 15)}

    connect(term, term.there)
    assert after_a_turn(term) == {"ada": (8, 15), "bob": None}


def test_a_course_that_moves_to_another_sends_nothing_more_to_the_first(term, lms):
    term.solve(term.enter("ada"))
    lms.failure = lambda path: path.endswith("/scores") and 500
    term.passback.look()
    lms.failure = None

    term.api("DELETE", f"{term.course}/lms").raise_for_status()
    assert "not reaching" not in term.teacher.get(term.course).text
    spring = lms.course("spring", person("teacher", INSTRUCTOR), person("ada"))
    spring.add_link(term.there.links[0].item)
    connect(term, spring)

    assert (after_a_turn(term), spring.grades()) == ({}, {"ada": (10, 15)})
