"""A whole term, from an LMS that is another site to the browser."""

import csv
import io
import re
import threading
import zipfile
from datetime import timedelta

import pytest

from app.lti import passback, scores
from app.lti.passback import Passback
from tests.app.lti.lms import INSTRUCTOR, person
from tests.e2e import add_one, chromium
from tests.e2e.server import wait_until
from tests.store.results import timed

pytestmark = pytest.mark.sweep

SOURCE = "# Ada's own work\n"


@pytest.fixture(autouse=True)
def grades_are_passed_back(database, lms, monkeypatch):
    monkeypatch.setattr(passback, "_TICK_SECONDS", 0.2)
    monkeypatch.setattr(passback, "PAUSE", timedelta())
    monkeypatch.setattr(passback, "_REST_PER_CPU_SECOND", timedelta(seconds=5))
    monkeypatch.setattr(scores, "_FIRST_RETRY", timedelta(seconds=0.1))
    monkeypatch.setattr(scores, "_MOST_DOUBLINGS", 3)
    with Passback(database).running():
        yield
    # A last turn must not reach into the next test's rows.
    for thread in threading.enumerate():
        if thread.name == "passback":
            thread.join()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def check(page, text):
    page.get_by_text(text).first.wait_for()
    page.wait_for_load_state()
    assert chromium.serious_faults(page) == []


def in_frame(page, there, name, link=None):
    """As an LMS shows a tool unless it is told otherwise.

    Use the keyboard in it: a click on another site's frame can be lost before that is first drawn.
    """
    page.goto(there.lms.framing(there.start(name, link)))
    return page.frame_locator("iframe")


def downloaded(page, click):
    with page.expect_download() as download:
        click()
    return download.value.path().read_bytes()


def register(admin, lms):
    admin.goto("/admin")
    follow(admin, "Register or change an LMS")
    for field, value in lms.registration.items():
        if field != "makes_instructors":
            admin.locator(f"#{field}").fill(value)
    press(admin, "Register")
    check(admin, "Saved.")
    press(admin, "Sign out")


def connect(teacher, there):
    """Returns the course's address."""
    with teacher.context.expect_page() as opened:
        in_frame(teacher, there, "teacher").get_by_role("link", name="Open kernelgrade").press("Enter")
    window = opened.value
    check(window, "first visit with Campus")
    press(window, "Make the account teacher@uni.example")
    check(window, "Connect GPUs autumn")
    press(window, "Make and connect")
    press(window, "Read the roster")
    check(window, "Campus lists 3 learners. Newly enrolled: 3.")
    return window.url.partition("/lms")[0]


def assign(teacher, course, there):
    teacher.goto(f"{course}/new-assignment")
    teacher.get_by_label("Title").fill("Week one")
    teacher.locator(f"[name=problem][value={add_one.SLUG}]").check()
    teacher.locator(f"[name=points-{add_one.SLUG}]").fill("20")
    teacher.locator("main button.primary").click()
    teacher.get_by_role("heading", name="Week one").wait_for()

    chooser = in_frame(teacher, there, "teacher", "choose")
    chooser.get_by_role("button", name="Add Week one").press("Enter")
    chooser.get_by_text("Links added: 1").wait_for()


def solve(learner, there, finish):
    learner.goto(there.start("ada", 0))
    press(learner, "Continue as ada@uni.example")
    learner.locator(".task h2 a").click()
    chromium.write(learner, SOURCE)
    learner.get_by_role("button", name="Submit").click()
    learner.locator("#result").get_by_text("in the queue").wait_for()
    finish(timed())
    learner.locator("#result").get_by_text("Accepted").first.wait_for()


def test_a_term(engine, web, lms, guest_page, sign_in, finish):
    teacher, people = guest_page, [person("teacher", INSTRUCTOR), *map(person, ("ada", "bob", "cy"))]
    autumn = lms.course("autumn", *people)
    sign_in("admin-1", "admin")
    register(teacher, lms)

    course = connect(teacher, autumn)
    assign(teacher, course, autumn)
    with chromium.open_page(engine, web.url) as learner:
        solve(learner, autumn, finish)
    wait_until(lambda: autumn.grades() == {"ada": (20, 20)}, "the grade had arrived")

    # A grade is set by hand while the LMS is down.
    lms.failure = lambda _: 503
    teacher.goto(course)
    follow(teacher, "Week one")
    assignment = teacher.url
    follow(teacher, "Ada")
    teacher.get_by_text("Change the grade").click()
    teacher.get_by_label("Points").fill("17.5")
    teacher.locator(f"#comment-{add_one.SLUG}").fill("Copied the mask")
    press(teacher, "Set the points")
    teacher.get_by_text("Set by hand").wait_for()

    wait_until(
        lambda: teacher.request.get(course.replace("/courses", "/api/v1/courses") + "/lms").json()[
            "failures"
        ],
        "it had failed",
    )
    teacher.goto(course)
    follow(teacher, "See why")
    check(teacher, "Campus answered 503")
    assert autumn.grades() == {"ada": (20, 20)}
    lms.failure = None
    wait_until(lambda: autumn.grades() == {"ada": (17.5, 20)}, "the new grade had arrived")

    teacher.goto(assignment)
    press(teacher, "Export for an LMS")
    rows = csv.reader(io.StringIO(downloaded(teacher, lambda: follow(teacher, "Canvas")).decode("utf-8-sig")))
    assert [row[-1] for row in rows if row[0] in ("Student", "Ada")] == ["Week one", "17.5"]

    teacher.goto(f"{assignment}/code")
    with zipfile.ZipFile(io.BytesIO(downloaded(teacher, lambda: press(teacher, "Download ZIP")))) as files:
        assert [files.read(name).decode() for name in files.namelist() if name.endswith(".py")] == [SOURCE]

    teacher.goto(f"{course}/settings")
    follow(teacher, "Copy the course")
    teacher.get_by_label("Name").fill("GPUs next term")
    press(teacher, "Make the copy")
    teacher.get_by_role("heading", name="GPUs next term").wait_for()
    teacher.goto(f"{course}/settings")
    press(teacher, "Archive")
    press(teacher, "Archive it")
    teacher.get_by_text("This course is archived").wait_for()

    # The LMS's copy of its own course has the old link, which leads to the new assignment.
    spring = lms.course("spring", *people)
    spring.add_link(autumn.links[0].item)
    teacher.goto(spring.start("teacher", 0))
    press(teacher, "Connect")
    teacher.get_by_text("The courses are connected").wait_for()
    teacher.goto(spring.start("teacher", 0))
    teacher.wait_for_url(re.compile("/courses/2/assignments/2$"))
    assert (autumn.grades(), spring.grades()) == ({"ada": (17.5, 20)}, {})
