"""The system's Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

from tests.conftest import lacking
from tests.e2e.server import CHECKOUT

# The headless shell comes first. The whole browser builds a window for each context, which takes a second.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
OPTIONS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PATIENCE_MILLISECONDS = 120_000
AXE = CHECKOUT / "node_modules/axe-core/axe.min.js"


@contextmanager
def launch():
    try:
        from playwright.sync_api import expect, sync_playwright
    except ImportError:
        lacking("Playwright")

    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        lacking("Chromium")

    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OPTIONS)


@contextmanager
def open_page(browser, base_url):
    """Fails the test if the page logs an error, as it does for anything that its policy blocks.

    A test that provokes one takes it out of `page.errors`.
    """
    with browser.new_context(base_url=base_url, viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.errors = []
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        yield page
    assert page.errors == []


def editor(page):
    """That of the language which shows."""
    return page.get_by_role("textbox", name="Your solution")


def write(page, source):
    editor(page).press("Control+a")
    page.keyboard.insert_text(source)


def serious_faults(page):
    """What axe-core finds wrong with the page as it is now."""
    if not AXE.exists():
        lacking("axe-core (npm ci)")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())

    violations = page.evaluate(
        "axe.run({preload: false, resultTypes: ['violations']}).then(r => r.violations)"
    )
    return [
        (violation["id"], node["html"][:120], node["failureSummary"])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
