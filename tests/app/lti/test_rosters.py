from lti1p3platform import response

from tests.app.lti import lms as lms_module
from tests.app.lti.lms import ASSISTANT, account_of, choose, person
from tests.app.taught_course import followed, import_roster, in_days, led_to, links_in, text_of
from tests.app.test_privacy import all_rows
from tests.e2e import add_one

PASSWORD = "a long password"


def read(term):
    return term.api("POST", f"{term.course}/lms/roster")


def test_every_page_of_the_roster_is_enrolled_once(term, commit):
    term.there.members += [
        person("tutor", ASSISTANT),
        person("gone", status="Inactive"),
        person("dee", ["Learner"], name=None, given_name="Dee", family_name="<b>D", lis_person_sourcedid=7),
        {"user_id": 8, "roles": ["Learner"]},
        {"user_id": 9, "roles": ["Learner"], "lis_person_sourcedid": "$Person.sourcedId"},
    ]

    assert read(term).json() == {"listed": 6, "enrolled": 6, "unconfirmed": 0, "not_listed": 0}
    members = term.members()
    assert members.keys() == {"teacher", "ada", "bob", "cy", "dee", "learner", "learner-2"}
    assert (members["dee"]["full_name"], members["dee"]["student_id"]) == ("Dee <b>D", "7")
    assert members["learner-2"]["student_id"] == ""

    del term.there.members[1]
    before = commit(all_rows)
    assert read(term).json() == {"listed": 5, "enrolled": 0, "unconfirmed": 0, "not_listed": 1}
    assert commit(all_rows) == before
    assert account_of(term.enter("bob")) == "bob@uni.example"


def test_a_roster_that_breaks_off_enrols_nobody(term, lms, monkeypatch):
    pages = iter([None, 503])
    lms.failure = lambda path: path.endswith("/members") and next(pages)
    assert "Campus answered 503" in text_of(term.teacher.send_form(f"{term.course}/lms/roster"))

    lms.failure = None
    for following, reason in [
        (lms.url.replace("localhost", "127.0.0.1"), "another host"),
        (f"{term.there.url}/members?limit=100", "do not end"),
    ]:
        monkeypatch.setattr(
            lms_module, "generate_next_link", lambda _, to=following: response.generate_next_link(to)
        )
        assert reason in read(term).json()["detail"]

    assert term.members().keys() == {"teacher"}


def test_a_roster_joins_no_account_that_has_an_owner(term, web, stranger):
    web.site.accounts.create("ada@uni.example", PASSWORD)

    page = followed(term.teacher, term.teacher.send_form(f"{term.course}/lms/roster"))
    assert "has their address as its name: 1" in text_of(page)
    assert term.members().keys() == {"teacher", "bob", "cy"}

    page = term.there.launch(stranger, "ada", 0)
    assert choose(stranger, page, "waiting").status_code == 409
    stranger.send_form("/sign-in", name="ada@uni.example", password=PASSWORD)
    assert choose(stranger, page, "signed-in").url.path == term.assignment
    assert term.members().keys() == {"teacher", "ada", "bob", "cy"}


def test_an_earlier_account_takes_the_place_of_the_one_that_the_roster_made(term, web, browser):
    read(term)
    term.set_grade("ada", add_one.SLUG, points=3)
    extension = {"learner": term.members()["ada"]["user_id"], "due_at": in_days(9)}
    led_to(term.teacher.send_form(f"{term.assignment}/extensions", **extension))

    choose(browser, term.there.launch(browser, "ada"), "signed-in")

    assert web.site.accounts.find("ada@uni.example") is None
    (line,) = browser.get(f"/api/v1{term.assignment}/grades").json()["lines"]
    assert (line["learner"]["account"], line["learner"]["full_name"]) == ("grace", "Ada")
    assert (line["points"], line["extended"]) == (3, True)


def test_the_later_extension_holds_when_a_merged_account_takes_the_rosters_place(term, browser):
    def extend(name, days):
        path = f"{term.assignment}/extensions/{term.members()[name]['user_id']}"
        term.api("PUT", path, due_at=in_days(days)).raise_for_status()

    def due_at():
        return browser.get(f"/api/v1{term.assignment}/grades").json()["lines"][0]["due_at"]

    read(term)
    code = term.api("GET", term.course).json()["join_code"]
    headers = {"X-CSRF-Token": browser.csrf_token()}
    browser.post("/api/v1/memberships", json={"code": code}, headers=headers).raise_for_status()
    extend("grace", 8)
    kept, duplicate = (term.members()[name]["user_id"] for name in ("ada", "grace"))
    term.api("POST", f"{term.course}/members/{kept}/merge", duplicate_id=duplicate).raise_for_status()
    extend("ada", 12)
    granted = due_at()

    choose(browser, term.there.launch(browser, "ada"), "signed-in")

    assert ("ada" in term.members(), due_at()) == (False, granted)


def test_a_roster_file_and_the_lms_name_the_same_accounts(term, new_client):
    other = led_to(term.teacher.send_form("/courses", name="Other", time_zone="UTC"))
    (other_link, _) = links_in(import_roster(term.teacher, other, "Email\nada@uni.example\ncy@uni.example"))
    links = links_in(import_roster(term.teacher, term.course, "Email\nada@uni.example\nbob@uni.example"))

    ada = term.enter("ada")
    assert read(term).json() == {"listed": 3, "enrolled": 0, "unconfirmed": 1, "not_listed": 0}
    assert term.members().keys() == {"teacher", "ada", "bob"}
    assert [new_client().get(link).status_code for link in links] == [404, 404]

    assert ada.get(other).status_code == 404
    led_to(ada.send_form(other_link.replace("/welcome", "/welcome/course")))
    assert ada.get(other).status_code == 200


def test_an_account_that_someone_has_since_been_given_is_not_the_lmss_to_open(term, web, stranger):
    read(term)
    web.site.accounts.reset_password(web.site.accounts.find("ada@uni.example"), PASSWORD)

    assert choose(stranger, term.there.launch(stranger, "ada"), "waiting").status_code == 409
