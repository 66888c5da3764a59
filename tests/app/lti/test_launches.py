import time
from base64 import urlsafe_b64encode

import httpx
import pytest
from sqlalchemy import update

from app.accounts import new_secret
from app.lti.messages import course_role
from app.sso import arrivals
from app.sso.arrivals import Arrival
from app.sso.identities import Person
from app.web.visits import ARRIVAL
from store.sso_tables import IdentityRow
from tests.app.lti.lms import (
    ASSISTANT,
    CLAIM,
    INSTRUCTOR,
    LEARNER,
    ROLE,
    account_of,
    choose,
    person,
    private_pem,
)
from tests.app.lti.term import offered, register
from tests.app.open_form import OpenForm
from tests.app.taught_course import in_days, led_to, text_of
from tests.app.test_privacy import all_rows

INSTITUTION = "http://purl.imsglobal.org/vocab/lis/v2/institution/person"


@pytest.mark.parametrize(
    ("roles", "role"),
    [
        (LEARNER, "learner"),
        (["Learner"], "learner"),
        (["Instructor", "Learner"], "instructor"),
        ([*LEARNER, f"{INSTITUTION}#Instructor", f"{INSTITUTION}#Administrator"], "learner"),
        (ASSISTANT, "assistant"),
        ([f"{ROLE}/Instructor#TeachingAssistantSection"], "assistant"),
        ([f"{ROLE}/Learner#Instructor"], "learner"),
        ([f"{ROLE}#Mentor"], None),
        ([], None),
    ],
)
def test_only_roles_in_the_course_count(roles, role):
    assert course_role(roles) == role


def test_a_link_leads_each_person_to_its_assignment_in_their_role(term, lms):
    term.there.members += [person("tutor", ASSISTANT), person("colleague", INSTRUCTOR)]
    lms.changes = {f"{CLAIM}lis": {"person_sourcedid": 42}}

    for name in ("ada", "ada", "tutor", "colleague"):
        client = term.enter(name, link=0)
        assert (client.page.url.path, account_of(client)) == (term.assignment, f"{name}@uni.example")

    members = term.members()
    roles = {"teacher": "instructor", "colleague": "instructor", "tutor": "assistant", "ada": "learner"}
    assert {name: member["role"] for name, member in members.items()} == roles
    assert (members["ada"]["full_name"], members["ada"]["student_id"]) == ("Ada", "42")


def test_a_link_to_an_assignment_that_has_not_opened_tells_nothing_of_it(term):
    term.assign("Exam", opens_at=in_days(1))
    page = term.enter("ada", link=1).page

    assert page.url.path == term.course
    assert "has not opened yet" in page.text
    assert "Exam" not in page.text


def test_a_wrong_token_is_refused(term, lms, stranger, commit):
    now = int(time.time())
    wrong_claims = [
        {"exp": now - 120},
        {"exp": None},
        {"exp": "never"},
        {"iat": now + 600},
        {"iss": "https://another.example"},
        {"aud": "another-tool", "azp": None},
        {"aud": ["tool-1", "another-tool"], "azp": "another-tool"},
        {"nonce": None},
        {"sub": None},
        {"sub": "a\0b"},
        {f"{CLAIM}deployment_id": "deployment-2"},
        {f"{CLAIM}version": "1.1"},
        {f"{CLAIM}message_type": "LtiDeepLinkingRequest"},
        {f"{CLAIM}resource_link": None},
        {f"{CLAIM}context": None},
        {f"{CLAIM}roles": [f"{ROLE}#Mentor"]},
        {"https://purl.imsglobal.org/spec/lti-ags/claim/endpoint": {"lineitem": "javascript:1"}},
    ]
    wrong_signers = [(private_pem("another"), "RS256"), (None, "none"), ("a shared secret" * 3, "HS256")]
    before = commit(all_rows)

    for lms.changes, lms.signer in [
        *((each, None) for each in wrong_claims),
        *(({}, each) for each in wrong_signers),
    ]:
        answer = term.there.launch_form(stranger, "ada").send()
        assert (answer.status_code, "Set-Cookie" in answer.headers) == (403, False), (lms.changes, lms.signer)

    lms.signer = None
    form = term.there.launch_form(stranger, "ada")
    headers = [
        "[]",
        "1",
        '{"alg": []}',
        '{"alg": "RS256", "kid": {}}',
        '{"alg": "RS256", "crit": 1}',
        "[" * 5000,
    ]
    tokens = [
        "",
        "a.b.c",
        "é",
        *(f"{urlsafe_b64encode(each.encode()).decode().strip('=')}.e30.e30" for each in headers),
    ]
    for typed in (*({"id_token": each} for each in tokens), {"state": "9.0"}, {"error": "login_required"}):
        assert form.send(**typed).status_code == 403, typed

    assert commit(all_rows) == before
    assert form.send().status_code == 303


@pytest.mark.parametrize("link", [0, "choose"])
def test_a_token_works_once(term, link):
    form = term.there.launch_form(term.teacher, "teacher", link)

    assert form.send().status_code in (200, 303)
    assert "has been used" in form.send().text


def test_a_launch_signs_in_only_the_browser_that_began_and_ended_it(term, new_client, lms):
    term.enter("ada")
    beginner, finisher = new_client(), new_client()
    term.there.launch_form(finisher, "bob")

    form = term.there.launch_form(beginner, "ada")
    assert finisher.post(form.action, data=form.fields, follow_redirects=True).status_code == 404

    lms.changes = {"nonce": "not the one that was asked for"}
    assert term.there.launch(beginner, "ada").status_code == 404
    assert not (beginner.is_signed_in() or finisher.is_signed_in())


def test_the_lms_may_replace_its_key_and_the_site_its_own(term, lms, signed_in):
    lms.key = "another"
    term.solve(term.enter("ada"))
    admin = signed_in("admin-1", "admin")
    (old,) = admin.get("/lti/keys").json()["keys"]

    led_to(OpenForm(admin, "/admin/lms/1", "/admin/lms/1").send(new_key="on"))
    term.send_now()

    (new,) = admin.get("/lti/keys").json()["keys"]
    assert new.keys() == {"kty", "n", "e", "kid", "alg", "use"}
    assert new["kid"] != old["kid"]
    assert term.there.grades() == {"ada": (10, 15)}


def test_a_login_may_be_posted_and_must_name_a_registered_lms(term, stranger):
    asked = dict(httpx.URL(term.there.start("ada")).params)

    assert "id_token" in stranger.post("/lti/login", data=asked, follow_redirects=True).text
    for change in ({"iss": "https://another.example"}, {"client_id": "\0"}, {"login_hint": ""}):
        assert stranger.get("/lti/login", params=asked | change).status_code == 403


def test_nobody_but_an_instructor_opens_a_course_that_is_not_connected(term, web, lms, new_client):
    spring = lms.course("spring", person("ada"), person("tutor", ASSISTANT), person("new", INSTRUCTOR))
    for name in ("ada", "tutor"):
        assert "not ready yet" in spring.launch(new_client(), name).text
    assert list(offered(spring.launch(new_client(), "new", "choose"))) == ["The course&#39;s page"]

    register(web, lms, makes_instructors=False)
    client = new_client()
    assert "Ask an admin" in choose(client, spring.launch(client, "new"), "new").text
    assert not web.site.accounts.find("new@uni.example").is_staff

    register(web, lms)
    page = spring.launch(client, "new")
    assert client.send_form(page.url.path, course=term.course.rpartition("/")[2]).status_code == 422
    assert client.get(term.course).status_code == 404


def test_another_deployment_reaches_a_course_only_once_its_instructor_says_so(term, web, lms, new_client):
    register(web, lms, deployment_ids="")
    term.there.members.append(person("other", INSTRUCTOR))
    course_id = term.course.rpartition("/")[2]

    lms.deployment = "deployment-2"
    assert "not ready yet" in term.there.launch(new_client(), "ada").text
    other = term.enter("other")
    assert other.send_form(other.page.url.path, course=course_id).status_code == 422
    own = led_to(other.send_form(other.page.url.path, name="Same ID", time_zone="UTC")).removesuffix("/lms")
    assert term.enter("ada").page.url.path == own != term.course
    assert list(term.members()) == ["teacher"]

    lms.deployment = "deployment-3"
    page = term.there.launch(term.teacher, "teacher")
    term.teacher.send_form(page.url.path, course=course_id)
    for lms.deployment in ("deployment-3", "deployment-1"):
        assert term.enter("bob").page.url.path == term.course


def test_a_deep_link_has_the_assignments_points_and_a_learner_gets_no_choice(term, stranger):
    (link,) = term.there.links

    assert link.item["lineItem"] == {"label": "Week one", "scoreMaximum": 15, "resourceId": "1"}
    assert (link.item["url"], link.item["window"]) == (
        f"{term.there.lms.site}/lti/launch",
        {"targetName": "_blank"},
    )
    assert term.there.launch(stranger, "ada", "choose").status_code == 403

    assert "Week one" in offered(term.there.launch(stranger, "teacher", "choose"))
    assert not stranger.is_signed_in()


def test_only_an_admin_parts_an_account_from_its_lms(term, web, lms, browser, signed_in):
    choose(browser, term.there.launch(browser, "ada"), "signed-in")
    browser.send_form("/account/identities/disconnect", issuer=lms.url)
    assert account_of(term.enter("ada")) == "grace"

    address = f"/admin/users/{web.site.accounts.find('grace').id}/identities/disconnect"
    led_to(signed_in("admin-1", "admin").send_form(address, issuer=lms.url))
    assert account_of(term.enter("ada")) == "ada@uni.example"


def test_an_account_takes_one_identity_from_an_lms(term):
    page = term.there.launch(term.teacher, "ada")

    assert "Connect it to" not in page.text
    assert choose(term.teacher, page, "signed-in").status_code == 409


def test_a_suspended_account_cannot_launch_or_be_left_behind(term, web, browser):
    term.enter("ada")
    term.api("POST", f"{term.course}/lms/roster")
    for name in ("ada", "bob"):
        web.site.accounts.suspend(web.site.accounts.find(f"{name}@uni.example"))
        client = term.enter(name)
        assert ("suspended" in client.page.text, client.is_signed_in()) == (True, False)

    assert choose(browser, term.there.launch(browser, "bob"), "signed-in").status_code == 403
    assert "grace" not in term.members()

    web.site.accounts.suspend(web.site.accounts.find("teacher@uni.example"))
    refusal = term.there.launch(browser, "teacher", "choose")
    assert (refusal.status_code, "Week one" in refusal.text) == (403, False)


def test_an_archived_course_admits_only_its_members(term):
    term.enter("ada")
    led_to(term.teacher.send_form(f"{term.course}/archive"))

    assert term.enter("ada", link=0).page.url.path == term.assignment
    assert "takes no new members" in term.enter("bob").page.text


def test_a_registration_is_refused_with_its_reasons(lms, signed_in):
    admin = signed_in("admin-1", "admin")
    wrong = lms.registration | {"keys_url": "http://lms.example/keys", "client_id": " "}

    page = admin.send_form("/admin/lms", **wrong)
    assert "Client ID is missing" in text_of(page)
    assert "Public key set URL must be an address that starts with https://" in text_of(page)
    assert 'value="http://lms.example/keys"' in page.text

    led_to(admin.send_form("/admin/lms", **lms.registration))
    assert "registered already" in admin.send_form("/admin/lms", **lms.registration).text
    assert "PRIVATE KEY" not in admin.get("/admin/lms/1").text


@pytest.mark.parametrize("has_moved", [True, False])
def test_accounts_follow_a_changed_issuer_only_on_an_admins_word(
    term, web, lms, signed_in, commit, new_client, has_moved
):
    term.enter("ada")
    register(web, lms, issuer="https://old.example")
    commit(lambda session: session.execute(update(IdentityRow).values(issuer="https://old.example")).close())

    form = OpenForm(signed_in("admin-1", "admin"), "/admin/lms/1", "/admin/lms/1")
    led_to(form.send(issuer=lms.url, **{"has_moved": "on"} if has_moved else {}))

    assert ("first visit" in term.there.launch(new_client(), "ada").text) != has_moved


def test_someone_whose_account_only_the_lms_opens_is_sent_there_from_another_provider(term, web, new_client):
    term.enter("ada")
    client = new_client()
    client.cookies["kernelgrade-visit"] = browser = new_secret()
    someone = Person(
        issuer="https://sso.example", subject="1", provider="Campus", logins=("ada@uni.example",)
    )
    with web.site.database.transaction() as session:
        ticket = arrivals.add(session, Arrival(person=someone, state="", nonce=arrivals.nonce(browser, "")))

    page = text_of(client.get(ARRIVAL.format(ticket=ticket)))

    assert "If it is yours, open a link in your LMS first" in page
    assert "Sign in to my account" not in page
