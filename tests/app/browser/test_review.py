from playwright.sync_api import expect

from tests.app.open_form import OpenForm
from tests.app.taught_course import led_to, teach
from tests.e2e import add_one
from tests.store.results import failed, timed


def test_a_comment_is_written_and_shown_under_its_line(guest_page, sign_in, signed_in, finish):
    page, learner = guest_page, signed_in("learner-1")
    term = teach(sign_in("instructor-1", "instructor"), learner, finish, "x")
    submission = learner.submit("first = 1\nsecond = 2\nthird = 3\n").removeprefix("/api/v1")
    finish(timed())

    page.goto(term.assignment + submission)
    page.locator(".line", has_text="second").click(position={"x": 20, "y": 8})
    page.keyboard.type("Why two?")
    page.get_by_role("button", name="Add the comment").click()

    expect(page.locator(".line:has-text('second') + .annotation .remark")).to_have_text("Why two?")


def test_the_workspace_counts_down_the_attempts(guest_page, sign_in, signed_in, finish):
    page, teacher = guest_page, signed_in("instructor-1", "instructor")
    edit = teach(teacher, sign_in("learner-1"), finish, "x").assignment + "/edit"
    led_to(OpenForm(teacher, edit, edit).send(max_attempts="4"))

    page.goto(f"/problems/{add_one.SLUG}")
    expect(page.locator(".attempts-left")).to_have_text("2 attempts left")
    page.get_by_role("button", name="Submit").click()
    page.locator("#result").get_by_text("in the queue").wait_for()
    finish(failed("text"))

    expect(page.locator(".attempts-left")).to_have_text("1 attempt left")
