import html
import re

import pytest

from app.web.markdown import markdown
from grader.problems import Catalog
from tests.store.results import FAILURE_DETAILS, TIMING_DETAILS, failed, partial, timed

MARKUP = "</pre><script>alert(1)</script>"


def page_of(address):
    return address.removeprefix("/api/v1")


def test_every_problem_renders_whole_under_the_policy(stranger):
    for problem in Catalog().problems():
        response = stranger.get(f"/problems/{problem.slug}")

        assert "script-src 'self';" in response.headers["Content-Security-Policy"]
        assert problem.starter in html.unescape(response.text)
        assert "math-core-error" not in response.text, problem.slug
        assert not re.search(r" style=|<script(?![^>]* src=)", response.text)


@pytest.mark.parametrize(("result", "details"), [(failed(""), FAILURE_DETAILS), (timed(), TIMING_DETAILS)])
def test_a_result_shows_all_its_parts(browser, finish, result, details):
    page = page_of(browser.submit())
    finish(result)

    shown = browser.get(page).text

    assert [detail for detail in details if detail not in shown] == []


@pytest.mark.parametrize("result", [failed(MARKUP), timed(kernel=MARKUP)], ids=["failure", "timing"])
def test_a_submissions_markup_stays_text(browser, finish, result):
    page = page_of(browser.submit(MARKUP))
    finish(result)

    shown = browser.get(page).text

    assert "<script>" not in shown
    assert shown.count(html.escape(MARKUP)) > 1


@pytest.mark.parametrize("suffix", ["", "/result"])
def test_a_submissions_page_is_private(ada, browser, stranger, suffix):
    page = page_of(ada.submit()) + suffix

    assert browser.get(page).status_code == 404
    assert stranger.get(page).headers["Location"].startswith("/sign-in?next=")


def test_a_worker_or_a_result_without_the_sandbox_is_flagged(browser, announce, finish):
    unconfined = timed(sandboxed=False)
    page = page_of(browser.submit())
    finish(unconfined)
    assert "The sandbox is off" in browser.get(page).text
    assert "The sandbox is off" not in browser.get("/").text

    announce(unconfined.device)
    assert "The sandbox is off" in browser.get("/").text


def test_an_unknown_problem_gets_a_page_with_a_suggestion(stranger):
    response = stranger.get("/problems/<i>gla-scan")

    assert response.status_code == 404
    assert "Did you mean 'gla-scan'?" in html.unescape(response.text)
    assert "<i>" not in response.text


def test_maths_becomes_mathml():
    shown = markdown("Half is $\\frac{1}{2}$.\n\n$$\n\\begin{aligned} a &= b \\end{aligned}\n$$")

    assert "<mfrac><mn>1</mn><mn>2</mn></mfrac>" in shown
    assert '<mtd data-style="text-align: right' in shown


@pytest.mark.parametrize(
    "text",
    [
        MARKUP,
        "<img src=x onerror=alert(1)>",
        "[a](javascript:alert(1))",
        "$\\text{<script>}$",
        "$\\nope <script>$",
    ],
)
def test_markup_in_a_statement_stays_text(text):
    assert not re.search(r"<(script|img|a)\b", markdown(text))


def test_partial_credit_is_in_the_api_the_result_and_the_lists(browser, finish):
    address = browser.submit()
    finish(partial("<b>"))

    state = browser.get(address).json()
    assert (state["score"], [group["verdict"] for group in state["groups"]]) == (
        0.375,
        ["accepted", "time_limit"],
    )

    page = browser.get(address.removeprefix("/api/v1")).text
    assert "Score: 37.5%" in page
    assert "group &lt;b&gt;" in page
    for listing in ("/submissions", "/problems/add-one/tabs/submissions"):
        assert "37.5%" in browser.get(listing).text
