"""A user's own page, and the admins'."""

import re

import pytest

from tests.app.taught_course import followed

PASSWORD = "a long password"


def shown_secret(response):
    return re.search(r'class="secret">([^<]+)', response.text)[1]


def can_sign_in(client, name, password):
    return client.send_form("/sign-in", name=name, password=password).status_code == 303


def token_works(client, token):
    return (
        client.get("/api/v1/submissions/0", headers={"Authorization": f"Bearer {token}"}).status_code != 401
    )


@pytest.fixture
def admin(signed_in):
    return signed_in("admin-1", "admin")


def test_a_new_password_signs_out_only_the_other_browsers(browser, new_client):
    other_browser = new_client()
    assert can_sign_in(other_browser, "grace", PASSWORD)

    browser.send_form("/account/password", current=PASSWORD, new="another password")

    assert browser.is_signed_in()
    assert not other_browser.is_signed_in()
    assert not can_sign_in(other_browser, "grace", PASSWORD)
    assert can_sign_in(other_browser, "grace", "another password")


@pytest.mark.parametrize(
    ("current", "new", "clue"),
    [
        ("not the password", "another password", "current password is wrong"),
        (PASSWORD, "short", "A password has"),
    ],
)
def test_a_refused_password_change_says_why_and_changes_nothing(browser, stranger, current, new, clue):
    assert clue in browser.send_form("/account/password", current=current, new=new).text
    assert can_sign_in(stranger, "grace", PASSWORD)


def test_a_token_works_until_it_is_revoked(signed_in, stranger):
    learner = signed_in("learner-1")
    token = shown_secret(followed(learner, learner.send_form("/account/tokens", label="<b>laptop")))
    page = learner.get("/account").text

    assert token_works(stranger, token)
    assert token not in page
    assert "&lt;b&gt;laptop" in page
    assert learner.send_form("/account/tokens", label="a\0b").status_code == 422

    learner.send_form(re.search(r"/account/tokens/\d+/revoke", page)[0])
    assert not token_works(stranger, token)


def test_an_admin_closes_and_opens_registration(admin, stranger, web):
    admin.send_form("/admin/registration", is_open="False")
    assert "/sign-up" not in stranger.get("/sign-in").text
    assert stranger.send_form("/sign-up", name="learner-1", password=PASSWORD).status_code == 403
    assert web.site.accounts.find("learner-1") is None

    admin.send_form("/admin/registration", is_open="True")
    assert stranger.send_form("/sign-up", name="learner-1", password=PASSWORD).status_code == 303


def test_an_admin_sets_any_role_but_their_own(admin, signed_in):
    learner = signed_in("learner-1")

    admin.send_form(f"/admin/users/{learner.user.id}/role", role="admin")

    assert learner.get("/admin").status_code == 200
    assert admin.send_form(f"/admin/users/{admin.user.id}/role", role="learner").status_code == 403


def test_a_reset_password_ends_sign_ins_and_tokens(admin, signed_in, stranger, web):
    learner = signed_in("learner-1")
    token = web.site.accounts.new_api_token(learner.user)

    password = shown_secret(followed(admin, admin.send_form(f"/admin/users/{learner.user.id}/password")))

    assert not learner.is_signed_in()
    assert not token_works(stranger, token)
    assert can_sign_in(stranger, "learner-1", password)


def test_an_admin_finds_users_by_part_of_their_name(admin, signed_in):
    signed_in("learner_1")
    signed_in("learner-2")

    page = admin.get("/admin", params={"search": "NER_"}).text

    assert re.findall(r'href="/admin/users/\d+">([^<]+)', page) == ["learner_1"]
