from datetime import timedelta

import pytest
from sqlalchemy import select, update

from store.columns import now
from store.models import Base, SetupLinkRow, SignInRow
from tests.e2e import add_one

PASSWORD = "a long password"
SUBMISSION = {"problem": add_one.SLUG, "source": "pass"}
POSTS = ["/sign-in", "/sign-up", "/sign-out", "/setup", "/api/v1/submissions"]


def expire_all(session, table):
    session.execute(update(table).values(expires_at=now() - timedelta(seconds=1)))


def test_signing_in_ignores_case_and_how_accents_are_spelled(new_client):
    new_client().send_form("/sign-up", name="Zoë", password="crème brûlée")
    returning = new_client()

    returning.send_form("/sign-in", name=" ZOE\u0308 ", password="cre\u0300me bru\u0302le\u0301e")

    assert "Zoë" in returning.get("/").text


@pytest.mark.parametrize(
    ("name", "password"), [("grace", "not the password"), ("nobody", PASSWORD), ("ada", ""), ("\0", "\0")]
)
def test_a_failed_sign_in_does_not_say_why(browser, ada, stranger, name, password):
    response = stranger.send_form("/sign-in", name=name, password=password)

    assert "The name or the password is wrong." in response.text
    assert not stranger.is_signed_in()


@pytest.mark.parametrize(
    ("name", "password", "clue"),
    [
        ("ADA", PASSWORD, "is taken"),
        ("", PASSWORD, "A name has"),
        ("x" * 65, PASSWORD, "A name has"),
        ('"><script>', PASSWORD, "A name has"),
        ("a\u202eb", PASSWORD, "A name has"),
        ("bob", "short", "A password has"),
    ],
)
def test_a_refused_sign_up_says_why(ada, stranger, name, password, clue):
    response = stranger.send_form("/sign-up", name=name, password=password)

    assert response.status_code == 422
    assert clue in response.text
    assert "<script>" not in response.text


def test_signing_in_replaces_the_cookie(browser, stranger):
    stranger.get("/")
    planted = stranger.cookies["kernelgrade"]

    response = stranger.send_form("/sign-in", name="grace", password=PASSWORD)

    assert stranger.cookies["kernelgrade"] != planted
    assert "HttpOnly" in response.headers["Set-Cookie"]
    assert "SameSite=lax" in response.headers["Set-Cookie"]


def test_signing_out_ends_every_copy_of_the_cookie(browser, stranger):
    stranger.cookies.update(browser.cookies)
    assert stranger.is_signed_in()

    browser.send_form("/sign-out")

    assert not stranger.is_signed_in()


def test_a_sign_in_expires(browser, commit):
    commit(expire_all, SignInRow)

    assert not browser.is_signed_in()


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/problems/add-one", "/problems/add-one"),
        ("//example.com", "/"),
        ("/\\example.com", "/"),
        ("/a%0d%0aX:y", "/"),
    ],
)
def test_signing_in_leads_only_to_our_own_pages(browser, wanted, reached):
    response = browser.send_form(f"/sign-in?next={wanted}", name="grace", password=PASSWORD)

    assert response.headers["Location"] == reached


def test_a_post_without_the_browsers_own_csrf_token_is_refused(browser, stranger):
    for path in POSTS:
        for token in ("", "é", stranger.csrf_token()):
            assert browser.post(path, data={"csrf_token": token}).status_code == 403, (path, token)
    assert browser.is_signed_in()


def test_a_post_from_another_site_is_refused_even_with_the_token(browser):
    browser.headers["Sec-Fetch-Site"] = "same-site"

    assert browser.send_form("/sign-out").status_code == 403


def test_a_bad_api_token_does_not_fall_back_on_the_cookie(browser):
    browser.headers["Authorization"] = "Bearer kg_wrong"

    assert browser.post("/api/v1/submissions", json=SUBMISSION).status_code == 401
    assert browser.post("/sign-out").status_code == 403


def test_a_stranger_is_asked_for_a_token(stranger):
    response = stranger.post("/api/v1/submissions", json=SUBMISSION)

    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_the_database_holds_no_secret(web, ada, browser, stranger, database):
    secrets = [PASSWORD, ada.headers["Authorization"][-30:], browser.cookies["kernelgrade"]]
    secrets.append(web.site.accounts.new_setup_token())
    stranger.send_form("/sign-in", name=PASSWORD, password="in the wrong field")

    with database.transaction() as session:
        rows = [row for table in Base.metadata.sorted_tables for row in session.execute(select(table))]
    stored = repr([tuple(row) for row in rows])

    assert "$argon2id$" in stored
    assert [secret for secret in secrets if secret in stored] == []


def test_the_setup_link_makes_one_admin(web, ada, stranger, new_client):
    link = f"/setup?token={web.site.accounts.new_setup_token()}"

    assert stranger.send_form(link, name="ada", password=PASSWORD).status_code == 422
    assert stranger.send_form(link, name="root", password=PASSWORD).status_code == 303
    assert new_client().send_form(link, name="mallory", password=PASSWORD).status_code == 404

    assert web.site.accounts.find("root").role == "admin"
    assert web.site.accounts.new_setup_token() is None


@pytest.mark.parametrize("ending", ["a newer link", "an admin", "time"])
def test_a_setup_link_is_ended_by(web, stranger, commit, ending):
    link = f"/setup?token={web.site.accounts.new_setup_token()}"
    assert stranger.get(link).status_code == 200

    match ending:
        case "a newer link":
            web.site.accounts.new_setup_token()
        case "an admin":
            web.site.accounts.create("root", None, "admin")
        case "time":
            commit(expire_all, SetupLinkRow)

    assert stranger.send_form(link, name="mallory", password=PASSWORD).status_code == 404
