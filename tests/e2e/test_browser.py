"""A learner's first visit, in Chromium."""

import os
import re
import shutil

import pytest

from grader.problems import Catalog

SLUG = "sdpa-three-stage"
CHROMIUM_OPTIONS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def lacking(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")


@pytest.fixture(scope="module")
def browser():
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        lacking("Playwright")

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        lacking("Chromium")

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_OPTIONS)


@pytest.fixture
def page(browser, server):
    """Fails the test if the page logs an error, as it does for anything that its policy blocks."""
    errors = []
    with browser.new_context(base_url=server.url) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
    assert errors == []


def grade(page, source, button):
    page.get_by_label("Your solution, in Triton").fill(source)
    page.get_by_role("button", name=button).click()
    return page.locator("#result .verdict").inner_text()


def test_a_learner_signs_up_and_solves_a_problem(page):
    problem = Catalog().get(SLUG)
    samples = {sample.path.stem: sample.source for sample in problem.samples()}

    page.goto("/")
    page.get_by_role("link", name=problem.spec.title).click()
    assert page.get_by_label("Your solution, in Triton").input_value() == problem.starter
    assert page.locator("article math").count() > 0

    page.get_by_role("link", name="Sign in to run and submit").click()
    page.get_by_role("link", name="Make an account").click()
    page.get_by_label("Name").fill("Zoë")
    page.get_by_label("Password").fill("a long password")
    page.get_by_role("button", name="Sign up").click()

    assert grade(page, samples["model"] + "    print('<b>hello</b>')\n", "Run") == "Accepted"
    assert "<b>hello</b>" in page.locator("#result").inner_text()

    assert grade(page, samples["no_scale"], "Submit") == "Wrong answer"
    assert page.locator(".error-map rect").count() > 0

    assert grade(page, samples["model"], "Submit") == "Accepted"

    page.get_by_role("link", name="Link to this submission").click()
    assert "def solve" in page.locator(".source").inner_text()


def test_the_printed_link_makes_the_first_admin(page, server):
    page.goto(re.search(r"http://\S+/setup\S+", server.output)[0])
    page.get_by_label("Name").fill("ada")
    page.get_by_label("Password").fill("a long password")
    page.get_by_role("button", name="Make the first admin").click()
    page.get_by_role("button", name="Sign out").wait_for()

    assert "ada (admin)" in page.locator("header").inner_text()
