"""The problems' pictures, and the interactive one in Chromium on a page of its own."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from grader.problems import Catalog
from tests.conftest import lacking
from tests.e2e import chromium

CATALOG = Catalog()
ATTENTION = CATALOG.get("sdpa-three-stage").folder
AXE = Path(__file__).resolve().parents[2] / "node_modules/axe-core/axe.min.js"
POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; require-trusted-types-for 'script'"

HOST_PAGE = {
    "index.html": """<!doctype html><html lang="en"><meta charset="utf-8"><title>Figure</title>
        <link rel="stylesheet" href="page.css"><link rel="stylesheet" href="figure.css">
        <script type="module" src="page.js"></script><main><h1>Figure</h1><div id="figure"></div></main>""",
    "page.js": """import { mount } from "./figure.js"; mount(document.getElementById("figure"));""",
    "page.css": """body { margin: 0; font-family: system-ui; }
        :root {
          color-scheme: light dark;
          --text: light-dark(#1c2128, #e2e6eb); --muted: light-dark(#59626d, #9aa4b0);
          --surface: light-dark(#ffffff, #14171c); --surface-raised: light-dark(#f3f5f7, #1e232a);
          --border: light-dark(#d5dae0, #363d47); --accent: light-dark(#2459c4, #84aefc);
          --good: light-dark(#17753a, #5fce87); --bad: light-dark(#bb2230, #ff8a8f);
          --warn: light-dark(#a85a00, #f5b05c); --font-mono: monospace;
        }""",
}


@pytest.fixture(scope="module")
def browser():
    with chromium.launch() as browser:
        yield browser


@pytest.fixture
def page(browser, tmp_path):
    """Every request is answered from files. Fails the test if the page logs an error."""
    for name, text in HOST_PAGE.items():
        (tmp_path / name).write_text(text)
    for name in ("figure.js", "figure.css"):
        shutil.copy(ATTENTION / name, tmp_path)

    def answer(route):
        file = tmp_path / route.request.url.rpartition("/")[2]
        route.fulfill(path=file, headers={"Content-Security-Policy": POLICY})

    errors = []
    with browser.new_context(viewport={"width": 350, "height": 900}) as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        page.route("**/*", answer)
        page.goto("http://127.0.0.1/index.html")
        yield page
    assert errors == []


def choose(page, name, value):
    slider = page.get_by_role("slider", name=name)
    slider.press("Home")
    for _ in range(int(slider.get_attribute("max"))):
        if slider.get_attribute("aria-valuetext") != str(value):
            slider.press("ArrowRight")
    assert slider.get_attribute("aria-valuetext") == str(value)


def account(page):
    return " ".join(page.get_by_role("status").inner_text().split())


@pytest.mark.parametrize("slug", ["sdpa-three-stage", "conv1d-update", "gla-scan", "mxfp-quantize"])
def test_a_core_problem_has_a_described_picture_for_both_colour_schemes(slug):
    picture = ElementTree.parse(CATALOG.get(slug).folder / "figure.svg").getroot()

    assert picture.get("viewBox")
    assert picture.findtext("{*}title").strip()
    assert picture.findtext("{*}desc").strip()
    assert "prefers-color-scheme: dark" in picture.findtext("{*}style")


def test_the_first_view_agrees_with_the_statement(page):
    assert page.locator("tbody td").all_inner_texts() == [
        *("512 KiB", "512 KiB"),
        *("2.63 MiB", "1.75 MiB"),
        *("4 MiB", "0"),
    ]
    assert page.locator(".method strong").all_inner_texts() == ["7.13 MiB", "2.25 MiB"]
    assert "or 9 times if the cache" in page.locator(".ratio").inner_text()


@pytest.mark.parametrize(("N", "tile"), [(64, 128), (100, 32)])
def test_the_totals_are_the_sums_of_the_tiles_of_every_step(page, N, tile):
    choose(page, "Tokens N", N)
    choose(page, "Tile size", tile)

    # Next goes through all the steps of the four kernels, and then starts again.
    steps = page.get_by_role("button", name="Next").evaluate(
        """(next, count) => Array.from({ length: count }, () => {
            const kernel = document.querySelector("[aria-pressed=true]").textContent;
            const slices = [...document.querySelectorAll(".reads .slice, .writes .slice")];
            next.click();
            return [kernel, slices.map((slice) => slice.textContent)];
        })""",
        N + 3 * len(range(0, N, tile)) ** 2,
    )

    kibibytes = [0, 0]
    for kernel, slices in steps:
        for text in slices:
            ranges = [side.split(":") for side in text.rstrip("]").partition("[")[2].split(",")]
            height, width, *_ = [int(end) - int(start) for start, end in ranges] + [64]
            kibibytes[kernel == "FlashAttention"] += 4 * height * width / 1024

    assert page.locator(".method strong").all_inner_texts() == [
        f"{round(total, 2):g} KiB" for total in kibibytes
    ]
    assert account(page).startswith("Program 1 of")
    assert page.get_by_role("button", pressed=True).inner_text() == "1. Scores"


def test_the_keyboard_reaches_the_ragged_last_tile_and_the_next_stage(page):
    choose(page, "Tokens N", 100)
    page.get_by_role("slider", name="Step").press("End")

    assert account(page).startswith(
        "Program 4 of 4 Reads Q[64:100] 9 KiB K[64:100] 9 KiB Writes S[64:100, 64:100] 5.06 KiB"
    )

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")

    assert account(page).startswith("Program 1 of 100 Reads S[0:1, 0:100] 400 B Writes P[0:1, 0:100] 400 B")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_figure_fits_a_phone_and_passes_axe(page, scheme):
    if not AXE.exists():
        lacking("axe-core")
    page.emulate_media(color_scheme=scheme)
    choose(page, "Tokens N", 4096)
    page.get_by_role("button", name="FlashAttention").click()
    page.get_by_role("button", name="Back").click()

    page.evaluate(AXE.read_text())
    violations = page.evaluate("axe.run({ preload: false }).then((report) => report.violations)")

    assert [violation["id"] for violation in violations] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 350
