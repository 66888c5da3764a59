import pytest

from grader.results import Diagnosis
from tests.store.results import failed

pytestmark = pytest.mark.sweep

ATTENTION = "/problems/sdpa-three-stage"
INPUTS = {"Q": [[-0.0, 1.5]], "K": [[1.0, 2.0], [3.0, 4.0]], "V": [[5.0, 6.0], [7.0, 8.0]]}


def failing(**changes):
    result = failed("")
    return result.model_copy(update={"failure": result.failure.model_copy(update=changes)})


@pytest.fixture
def taught(page, finish):
    page.goto(ATTENTION)
    page.get_by_role("button", name="Submit").click()
    page.get_by_text("in the queue").first.wait_for()

    diagnosis = Diagnosis(cause="known_mistake", explanation="<b>The padding</b> counts.", hint=2)
    finish(failing(diagnosis=diagnosis, inputs=INPUTS))
    page.get_by_text("<b>The padding</b> counts.").wait_for()
    return page


@pytest.mark.parametrize("own_page", [False, True])
def test_a_small_input_opens_with_one_click_and_runs(taught, claim, own_page):
    if own_page:
        taught.get_by_role("link", name="Link to this submission").click()

    taught.get_by_role("link", name="Open as custom input").click()
    taught.get_by_role("button", name="Run this input").click()
    taught.get_by_text("in the queue").first.wait_for()

    assert repr(claim().inputs) == repr(INPUTS)
    assert "#" not in taught.url


@pytest.mark.parametrize("own_page", [False, True])
def test_the_hint_opens_with_one_click(taught, own_page):
    if own_page:
        taught.get_by_role("link", name="Link to this submission").click()

    taught.get_by_role("link", name="See hint 2").click()

    taught.locator("#hint-2 p").first.wait_for()
    assert 0 < taught.locator("#hint-2").bounding_box()["y"] < taught.viewport_size["height"]
    assert taught.locator(".hint[open]").count() == 1


def test_an_input_that_the_worker_refuses_is_blamed_beside_its_field(page, finish):
    page.goto("/problems/add-one")
    page.get_by_role("tab", name="Custom input").click()
    page.get_by_role("button", name="Run this input").click()
    page.get_by_text("in the queue").first.wait_for()

    finish(failing(argument="x", message="x is too long."))

    assert page.locator("#input-x[aria-invalid] + #input-error").inner_text() == "x is too long."
