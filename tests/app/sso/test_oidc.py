import socket
from datetime import timedelta

import httpx
import pytest

from app.courses.leaving import remove_account
from app.sso import arrivals
from app.sso.providers import Provider
from tests.app.lti.lms import account_of, choose
from tests.app.sso.conftest import arrive, callback_for
from tests.app.taught_course import import_roster, led_to, links_in, text_of
from tests.app.test_privacy import all_rows

pytestmark = pytest.mark.usefixtures("configure")

PASSWORD = "a long password"
ADA = {"name": "Ada L", "email": "ada@uni.example", "email_verified": True}


@pytest.fixture
def course(signed_in):
    """Returns a function that makes a course with this roster, and gives its address and its links."""
    teacher = signed_in("instructor-1", "instructor")

    def course(*accounts):
        address = led_to(teacher.send_form("/courses", name="GPUs", time_zone="UTC"))
        return address, links_in(import_roster(teacher, address, "\n".join(["Login", *accounts])))

    return course


def test_the_first_sign_in_makes_an_account_and_later_ones_find_it(new_client, signed_in):
    signed_in("admin-1", "admin").send_form("/admin/registration", is_open=False)
    first, second = new_client(), new_client()

    page = arrive(first, "/sign-in/oidc?next=/submissions", **ADA)
    assert not first.is_signed_in()
    assert choose(first, page, "new").url.path == "/submissions"

    assert arrive(second, "/sign-in/oidc?next=//elsewhere.example", **ADA).url == first.base_url.join("/")
    assert account_of(first) == account_of(second) == "ada@uni.example"
    assert "Current password" not in first.get("/account").text


@pytest.mark.parametrize(
    ("claims", "account"),
    [
        ({**ADA, "preferred_username": "ada1"}, "ada1"),
        ({**ADA, "preferred_username": "<b>"}, "ada@uni.example"),
        ({"name": "Zoë <b>O\u0000", "email": "grace@uni.example"}, "Zoë.bO"),
        ({}, "learner"),
    ],
)
def test_the_name_of_a_new_account(stranger, claims, account):
    page = arrive(stranger, **claims)
    choose(stranger, page, "new")

    assert account_of(stranger) == account
    assert "<b>" not in page.text


def test_the_same_name_opens_no_account_until_its_owner_confirms(web, new_client):
    web.site.accounts.create("ada@uni.example", PASSWORD)
    other, owner, later = new_client(), new_client(), new_client()

    page = arrive(other, **ADA, nickname="another subject")
    assert [choose(other, page, choice).status_code for choice in ("signed-in", "waiting")] == [409, 409]
    choose(other, page, "new")
    assert account_of(other) == "ada@uni.example-2"

    page = arrive(owner, **ADA)
    assert "There is an account named ada@uni.example" in text_of(page)
    back = led_to(
        owner.send_form(f"/sign-in?next={page.url.path}", name="ada@uni.example", password=PASSWORD)
    )
    page = owner.get(back)
    assert "Connect it to ada@uni.example" in text_of(page)
    choose(owner, page, "signed-in")

    arrive(later, **ADA)
    assert account_of(later) == "ada@uni.example"


def test_an_answer_works_once_and_only_in_the_browser_that_asked(new_client, monkeypatch):
    asker, other = new_client(), new_client()
    choose(asker, arrive(asker, **ADA), "new")
    asker.send_form("/sign-out")
    callback_for(other, **ADA)

    callback = callback_for(asker, **ADA)
    assert other.get(callback).status_code == 403
    assert asker.get(httpx.URL(callback).copy_set_param("state", "0.0./")).status_code == 403

    ticket = asker.get(callback).headers["Location"]
    assert other.get(ticket).status_code == 404
    assert asker.get(ticket).status_code == 303
    asker.send_form("/sign-out")
    assert (asker.get(ticket).status_code, asker.get(callback).status_code) == (404, 403)

    monkeypatch.setattr(arrivals, "LIFETIME", timedelta())
    assert arrive(asker, **ADA).status_code == 404
    assert not (asker.is_signed_in() or other.is_signed_in())


@pytest.mark.parametrize(
    ("claims", "status"),
    [
        ({"email": "ada@UNI.example", "email_verified": True}, 200),
        ({"email": "ada@uni.example", "email_verified": False}, 403),
        ({"email": "ada@uni.example"}, 403),
        ({"email": "ada@not-uni.example", "email_verified": True}, 403),
        ({"email": "ada@uni.example@else.example", "email_verified": True}, 403),
        ({"email": "uni.example", "email_verified": True}, 403),
    ],
)
def test_domains_admit_only_verified_addresses(configure, stranger, claims, status):
    configure(oidc_domains="cs.example, @Uni.example")

    assert arrive(stranger, **claims).status_code == status


@pytest.mark.parametrize(("verified", "status"), [("ada@uni.example", 200), ("ada@else.example", 403)])
def test_an_address_in_the_token_may_be_verified_only_in_userinfo(
    configure, stranger, monkeypatch, verified, status
):
    parse = Provider.parse_id_token
    monkeypatch.setattr(
        Provider, "parse_id_token", lambda *given, **named: {**parse(*given, **named), "email": ADA["email"]}
    )
    configure(oidc_domains="uni.example")

    assert arrive(stranger, email=verified, email_verified=True).status_code == status


def test_details_of_another_person_are_refused(stranger, monkeypatch):
    monkeypatch.setattr(Provider, "userinfo", lambda *_, **__: ADA | {"sub": "someone else"})

    refusal = arrive(stranger, **ADA)

    assert (refusal.status_code, "another person" in refusal.text) == (403, True)


def test_a_provider_that_fails_gets_a_plain_message(configure, web, stranger):
    assert "(access_denied)" in stranger.get("/sign-in/oidc/callback?error=access_denied").text

    issuer = web.site.sign_in.oidc_issuer
    configure(oidc_client_secret="wrong")
    assert "was refused (invalid_client" in arrive(stranger, **ADA).text

    configure(oidc_issuer=issuer.replace("localhost", "127.0.0.1"))
    assert "mismatching_issuer" in stranger.get("/sign-in/oidc").text

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        configure(oidc_issuer=f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert stranger.get("/sign-in/oidc").status_code == 502


def test_a_suspended_account_stays_out_and_a_removed_one_leaves_nothing(web, new_client, commit):
    first, second = new_client(), new_client()
    choose(first, arrive(first, **ADA), "new")
    user = web.site.accounts.find("ada@uni.example")

    web.site.accounts.suspend(user)
    assert "suspended" in arrive(second, **ADA).text
    assert not second.is_signed_in()

    remove_account(web.site.database, user)
    assert "uni.example" not in repr(commit(all_rows))


def test_a_first_visit_that_was_never_finished_goes_with_the_account(web, stranger, commit):
    user = web.site.accounts.create("ada", PASSWORD)
    arrive(stranger, **ADA)
    assert "uni.example" in repr(commit(all_rows))

    remove_account(web.site.database, user)
    assert "uni.example" not in repr(commit(all_rows))


def test_a_verified_address_claims_the_account_that_a_roster_made_for_it(course, new_client):
    (address, (link,)), (second, _) = course("ada@uni.example"), course("ada@uni.example")
    unverified, ada = new_client(), new_client()

    page = arrive(unverified, preferred_username="ada@uni.example", email="ada@uni.example")
    assert choose(unverified, page, "waiting").status_code == 409

    choose(ada, arrive(ada, **ADA), "waiting")
    assert [ada.get(each).status_code for each in (address, second, link)] == [200, 200, 404]


def test_a_rosters_link_claims_its_account_without_a_password(configure, course, stranger):
    (address, (link,)), (second, _) = course("al42"), course("al42")
    configure(passwords=False)

    page = stranger.get(link)
    start = f"/sign-in/oidc?next=%2Fcourses&link={link.partition('=')[2]}"
    assert start.replace("&", "&amp;") in page.text
    assert 'type="password"' not in page.text
    choose(stranger, arrive(stranger, start, **ADA), "waiting")

    assert account_of(stranger) == "al42"
    assert [stranger.get(each).status_code for each in (address, second, link)] == [200, 404, 404]


def test_with_passwords_off_none_works(configure, web, browser, stranger, course, signed_in, commit):
    _, (link,) = course("al42")
    admin, grace = signed_in("admin-1", "admin"), web.site.accounts.find("grace")
    configure(passwords=False)
    before = commit(all_rows)

    refused = [
        stranger.get("/sign-up"),
        stranger.send_form("/sign-in", name="grace", password=PASSWORD),
        stranger.send_form("/sign-up", name="newcomer", password=PASSWORD),
        stranger.send_form(link, password=PASSWORD),
        browser.send_form("/account/password", current=PASSWORD, new="another password"),
        admin.send_form(f"/admin/users/{grace.id}/password"),
    ]
    assert [response.status_code for response in refused] == [403] * 6
    assert commit(all_rows) == before
    for client, page in ((stranger, "/sign-in"), (browser, "/account"), (admin, "/admin")):
        assert not {"Password", "password", "/sign-up"} & set(text_of(client.get(page)).split())


def test_it_is_disconnected_only_by_someone_who_has_a_password(configure, browser, stranger, commit):
    choose(browser, arrive(browser, **ADA), "signed-in")
    choose(stranger, arrive(stranger, name="Bob"), "new")
    assert stranger.send_form("/account/identities/disconnect").status_code == 409

    configure(passwords=False)
    assert browser.send_form("/account/identities/disconnect").status_code == 403
    assert len(commit(all_rows)["identities"]) == 2

    configure()
    led_to(browser.send_form("/account/identities/disconnect"))
    assert len(commit(all_rows)["identities"]) == 1


def test_a_reset_ends_what_the_old_passwords_thief_has_connected(web, browser, stranger):
    choose(browser, arrive(browser, **ADA), "signed-in")
    web.site.accounts.reset_password(web.site.accounts.find("grace"), "another password")

    assert "first visit" in arrive(stranger, **ADA).text
    assert not stranger.is_signed_in()
