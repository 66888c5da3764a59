"""A learner's first visit, in Chromium, with real grading. tests/app/browser has the rest of the pages."""

import re

import pytest

from grader.problems import Catalog
from tests.e2e import add_one, chromium

pytestmark = pytest.mark.sweep

SLUG = "sdpa-three-stage"


@pytest.fixture(scope="module")
def browser():
    with chromium.launch() as browser:
        yield browser


@pytest.fixture
def page(browser, server):
    with chromium.open_page(browser, server.url) as page:
        yield page


def sign_up(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill("a long password")
    page.get_by_role("button", name="Sign up").click()


def grade(page, source, button):
    chromium.write(page, source)
    with page.expect_response(re.compile("/result$")):
        page.get_by_role("button", name=button, exact=True).click()
    page.locator("#submit[aria-disabled=false]").wait_for()
    return page.locator("#result .verdict").inner_text()


def test_a_learner_signs_up_and_solves_a_problem(page):
    problem = Catalog().get(SLUG)
    samples = {sample.path.name: sample.source for sample in problem.samples()}

    page.goto("/")
    page.get_by_role("link", name=problem.spec.title).click()
    assert "def scores_kernel" in chromium.editor(page).inner_text()
    assert page.locator("article math").count() > 0

    page.get_by_role("link", name="Sign in to run and submit").click()
    page.get_by_role("link", name="Make an account").click()
    sign_up(page, "Zoë")

    assert grade(page, samples["model.py"] + "    print('<b>hello</b>')\n", "Run") == "Accepted"
    assert "<b>hello</b>" in page.locator("#result").inner_text()

    assert grade(page, samples["no_scale.py"], "Submit") == "Wrong answer"
    assert page.locator(".error-map .wrong").count() > 0

    assert grade(page, samples["model.py"], "Submit") == "Accepted"
    assert page.locator("#solved").is_visible()

    page.get_by_role("link", name="Link to this submission").click()
    assert "def solve" in page.locator(".source").inner_text()


def test_a_learner_mends_an_error_and_runs_their_own_input(page):
    page.goto(f"/sign-up?next=/problems/{add_one.SLUG}")
    sign_up(page, "learner-1")

    assert grade(page, add_one.CORRECT.replace("tl.arange", "tl.range_of"), "Run") == "Compile error"
    assert "tl.range_of" in page.locator(".error-line").inner_text()

    page.get_by_role("tab", name="Custom input").click()
    page.locator("#input-x").fill("tensor([1e-3, 41.,])")
    assert grade(page, add_one.solve_first_does("print(len(x), 'values')"), "Run this input") == "Accepted"
    assert page.locator("#result pre").all_inner_texts() == ["[1.001, 42]", "[1.001, 42]", "2 values\n"]
    assert page.locator(".error-line").count() == 0


def test_the_printed_link_makes_the_first_admin(page, server):
    page.goto(re.search(r"http://\S+/setup\S+", server.output)[0])
    page.get_by_label("Name").fill("ada")
    page.get_by_label("Password").fill("a long password")
    page.get_by_role("button", name="Make the first admin").click()
    page.get_by_role("button", name="Sign out").wait_for()

    assert "ada (admin)" in page.get_by_role("banner").inner_text()
