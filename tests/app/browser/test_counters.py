"""The findings, the editor's margin and the picture."""

import pytest

from grader.counters import Counters, Finding, LineCounts
from grader.picture import DrawnLaunch, DrawnProgram, DrawnTensor, Fault, Picture
from tests.e2e.chromium import editor, serious_faults, write
from tests.store.results import failed, timed

pytestmark = pytest.mark.sweep

SOURCE = "first = 1\nsecond = 2\nthird = 3\nfourth = 4"
STRIDED = {"load_requests": 2, "load_sectors": 64, "excess_load_sectors": 56, "load_bytes": 256}
COUNTERS = Counters(
    case="<b>N=64</b>",
    totals=STRIDED,
    lines=[
        LineCounts(line=1, counts={"instructions": 2}),
        LineCounts(line=2, counts=STRIDED),
        LineCounts(line=3, counts={"shared_loads": 2, "wavefronts": 8, "bank_conflicts": 6}),
    ],
    findings=[Finding(kind="uncoalesced_load", line=2, message="Line 2 uses 4 of every 32 bytes.")],
)


def program(x, *spans):
    return DrawnProgram(block=(x, 0, 0), spans=spans)


PICTURE = Picture(
    case="M=4, N=8",
    tensors=[DrawnTensor(name="x", shape=(4, 8)), DrawnTensor(name="out", shape=(12,))],
    launches=[
        DrawnLaunch(
            number=1, kernel="<i>zero</i>", grid=(1, 1, 1), programs=[program(0, (1, "write", 0, 12, 0, 1))]
        ),
        DrawnLaunch(
            number=2,
            kernel="fold",
            grid=(2, 1, 1),
            programs=[
                program(0, (0, "read", 0, 4, 8, 4), (1, "write", 0, 8, 0, 1)),
                program(1, (0, "read", 4, 4, 8, 4), (1, "write", 6, 8, 0, 1)),
            ],
        ),
    ],
    launch_count=2,
    fault=Fault(launch=2, block=(1, 0, 0), rival=(0, 0, 0), tensor=1, element=6),
)


@pytest.fixture
def shown(page, finish):
    def shown(result, **parts):
        page.goto("/problems/add-one")
        write(page, SOURCE)
        page.get_by_role("button", name="Submit").click()
        page.get_by_text("in the queue").first.wait_for()
        finish(result.model_copy(update=parts))
        page.locator(".counters, kernel-picture").first.wait_for()
        return page

    return shown


def margin(page):
    """Each label, with the text of the line that it stands beside."""
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
    lines = page.locator(".cm-line").all()

    def beside(note):
        return min(lines, key=lambda line: abs(line.bounding_box()["y"] - note.bounding_box()["y"]))

    return {note.inner_text(): beside(note).inner_text() for note in page.locator(".margin-note").all()}


def test_the_margin_follows_its_lines_and_a_finding_leads_to_one(shown):
    page = shown(timed(), counters=COUNTERS)
    page.locator(".margin-note.finding").wait_for()

    assert margin(page) == {"32 sectors": "second = 2", "4-way": "third = 3"}
    assert "where 4 would do" in page.locator(".margin-note.finding").get_attribute("title")
    assert "<b>N=64</b>" in page.locator(".counters h3").inner_text()
    assert page.locator(".findings").inner_text() == "Line 2 uses 4 of every 32 bytes."

    page.locator(".findings").get_by_role("button", name="Line 2").click()
    page.keyboard.type("edited_")
    editor(page).press("Control+Home")
    page.keyboard.press("Enter")
    assert margin(page) == {"4-way": "third = 3"}

    page.get_by_role("link", name="Link to this submission").click()
    page.get_by_text("Counters by line").click()
    assert (
        "2 shared requests in 8 wavefronts, with 6 bank conflicts." in page.locator(".counters").inner_text()
    )
    assert page.locator(".error-line").count() == 0


def test_the_margin_outlasts_a_reload_and_is_in_a_second_tab(shown):
    page = shown(timed(), counters=COUNTERS)
    page.reload()
    page.locator(".margin-note.finding").wait_for()
    assert margin(page) == {"32 sectors": "second = 2", "4-way": "third = 3"}

    with page.expect_response(lambda response: response.request.method == "PUT"):
        write(page, "new = 0\nfirst = 1\nsecond = 22\nthird = 3\nfourth = 4")

    other = page.context.new_page()
    other.goto(page.url)
    other.locator(".margin-note").wait_for()
    assert margin(other) == {"4-way": "third = 3"}


def test_a_result_that_comes_after_a_reload_marks_the_editor_until_an_edit(page, finish):
    page.goto("/problems/add-one")
    write(page, SOURCE)
    page.get_by_role("button", name="Submit").click()
    page.get_by_text("in the queue").first.wait_for()
    page.reload()

    result = failed("")
    failure = result.failure.model_copy(update={"line": 4, "message": '"><b>no</b>'})
    finish(result.model_copy(update={"counters": COUNTERS, "failure": failure}))
    for _ in ("live", "reloaded"):
        assert page.locator(".error-line").inner_text() == "fourth = 4"
        assert page.locator(".cm-editor .error-message").inner_text() == '"><b>no</b>'
        assert margin(page) == {"32 sectors": "second = 2", "4-way": "third = 3"}
        page.reload()

    editor(page).press("Control+Home")
    page.keyboard.press("Enter")
    page.reload()
    page.locator(".margin-note.finding").wait_for()
    assert margin(page) == {"32 sectors": "second = 2", "4-way": "third = 3"}
    assert page.locator(".error-line").count() == 0


def test_the_picture_opens_on_the_fault_and_shows_any_program(shown):
    page = shown(failed(""), picture=PICTURE)
    x, out = page.locator("kernel-picture figure").all()

    assert "Programs (1,0,0) and (0,0,0) race, in out." in page.locator("kernel-picture").inner_text()
    assert x.locator("figcaption").inner_text() == "Reads 16 elements: [0, 4] to [3, 7]"
    assert out.locator("figcaption").inner_text().splitlines() == [
        "Writes 6 elements: [6] to [11]",
        "Strays to 2 elements: [12] to [13]",
        "Races for 2 elements: [6] to [7]",
    ]
    assert out.locator("path.stray").get_attribute("d") == "M12 0h2v1h-2z"

    x.locator("svg").click(position={"x": 5, "y": 5})
    assert x.locator("figcaption").inner_text() == "Reads 16 elements: [0, 0] to [3, 3]"
    page.get_by_role("slider", name="Program").press("ArrowRight")
    assert page.locator("kernel-picture output").inner_text().startswith("(1,0,0)")

    page.get_by_label("Launch").select_option(label="1 of 2: <i>zero</i>")
    assert page.locator("kernel-picture figcaption").inner_text() == "Writes 12 elements: [0] to [11]"


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_they_are_accessible_and_fit(page, shown, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    shown(failed(""), counters=COUNTERS, picture=PICTURE).get_by_text("Counters by line").click()

    assert serious_faults(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
