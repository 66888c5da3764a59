"""Forms under a real double click, reload and second tab."""

import threading

import pytest

from app import passwords
from app.web import receipts

PASSWORD = "a long password"


@pytest.fixture
def click_twice(guest_page, monkeypatch):
    """The second click comes while the first is being answered. Playwright's own would send only one form."""
    first_came, second_came = threading.Event(), threading.Event()
    hash_of, is_form = passwords.hash_of, receipts._is_form

    def held(password):
        first_came.set()
        assert second_came.wait(60)
        return hash_of(password)

    def noting(request):
        if is_form(request) and first_came.is_set():
            second_came.set()
        return is_form(request)

    def click_twice(name):
        monkeypatch.setattr(passwords, "hash_of", held)
        monkeypatch.setattr(receipts, "_is_form", noting)
        guest_page.route("/first-came", lambda route: first_came.wait(60) and route.fulfill())

        button = guest_page.get_by_role("button", name=name, exact=True)
        button.evaluate("button => { button.click(); fetch('/first-came').then(() => button.click()); }")

    return click_twice


def test_signing_up_with_two_clicks_signs_in(guest_page, click_twice):
    sent = []
    guest_page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    guest_page.goto("/sign-up")
    guest_page.get_by_label("Name").fill("ada")
    guest_page.get_by_label("Password").fill(PASSWORD)

    click_twice("Sign up")

    guest_page.get_by_role("button", name="Sign out").wait_for()
    assert len(sent) == 2


def test_a_reset_password_outlasts_two_clicks_and_a_reload(guest_page, sign_in, web, click_twice):
    learner = web.site.accounts.create("learner-1", None)
    sign_in("admin-1", "admin")
    guest_page.goto("/admin")
    guest_page.get_by_role("button", name="Reset password of learner-1").click()

    click_twice("Reset it")
    password = guest_page.locator(".secret").inner_text()
    guest_page.reload()

    assert guest_page.locator(".secret").inner_text() == password
    assert web.site.accounts.check_password("learner-1", password) == learner


def test_a_form_from_before_a_new_sign_in_keeps_its_typing_on_the_way_back(guest_page, sign_in, web):
    teacher = sign_in("instructor-1", "instructor")
    guest_page.goto("/courses")
    guest_page.get_by_label("Name").fill("Typed at length")
    cookie = {"name": "kernelgrade", "value": web.site.accounts.sign_in(teacher.user), "url": web.url}
    guest_page.context.add_cookies([cookie])

    guest_page.get_by_role("button", name="Make the course").click()
    guest_page.get_by_text("Go back to the form").wait_for()
    assert "403" in guest_page.errors.pop()
    guest_page.go_back()
    guest_page.get_by_role("button", name="Make the course").click()

    guest_page.get_by_text("Times are in").wait_for()
    assert guest_page.locator("h1").inner_text() == "Typed at length"
