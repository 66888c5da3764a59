"""A course from its roster to its exported grades, in Chromium, with real grading."""

import csv
import shutil
from contextlib import ExitStack
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.e2e import add_one, chromium
from tests.e2e.server import Server

pytestmark = pytest.mark.sweep

# Its clocks never change, so the test is the same on every day.
ZONE = "Asia/Tokyo"
PASSWORD = "a long password"
ROSTER = """Kernels, autumn term

E-mail;Full name;Student ID
one@example.edu;Learner One;001
two@example.edu;Learner Two;002
three@example.edu;=Learner Thrée;003
"""
ONE_BLOCK_ONLY = add_one.CORRECT.replace("triton.cdiv(len(x), 128)", "1")


def set_cases(folder, *sizes):
    """The last is also the benchmark, whose output a GPU checks too."""
    cases = f'CASES = [Case(f"N={{N}}", normal, N=N) for N in {list(sizes)}]'
    benchmark = f'BENCHMARK = Case("benchmark", normal, N={sizes[-1]})'
    start = (add_one.FOLDER / "reference.py").read_text().partition("CASES = ")[0]
    (folder / "reference.py").write_text(f"{start}{cases}\n{benchmark}\n")


@pytest.fixture
def problem(tmp_path):
    """Flawed: none of its cases needs a second block."""
    folder = shutil.copytree(add_one.FOLDER, tmp_path / "problems" / add_one.SLUG)
    set_cases(folder, 100)
    return folder


@pytest.fixture
def new_page(tmp_path, problem):
    """Each is a browser of its own."""
    with ExitStack() as stack:
        browser = stack.enter_context(chromium.launch())
        environment = {"KERNELGRADE_PROBLEM_DIRS": str(problem.parent)}
        server = stack.enter_context(Server(tmp_path, environment=environment))
        server.run("user", "add", "instructor-1", "--role", "instructor", "--password-stdin", input=PASSWORD)
        yield lambda: stack.enter_context(chromium.open_page(browser, server.url))


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name, exact=True).click()


def follow(page, *names):
    for name in names:
        page.locator("main").get_by_role("link", name=name, exact=True).click()


def in_hours(hours):
    return f"{datetime.now(ZoneInfo(ZONE)) + timedelta(hours=hours):%Y-%m-%dT%H:%M}"


def download(page, link):
    with page.expect_download() as started:
        follow(page, link)
    return list(csv.reader(started.value.path().read_text("utf-8-sig").splitlines()))


def words(locator):
    return " ".join(locator.inner_text().split())


def grades(page, learner):
    return words(page.get_by_role("row", name=learner)).partition(" · ")[2].partition(" ")[2]


def make_course(page):
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": ZONE})
    page.goto("/courses")
    page.get_by_label("Name").fill("instructor-1")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.wait_for_url("/courses")

    page.get_by_label("Name").fill("Kernels")
    press(page, "Make the course")
    page.get_by_text(f"Times are in {ZONE}").wait_for()


def import_roster(page):
    """Returns each learner's link."""
    follow(page, "Import a roster")
    file = {"name": "roster.csv", "mimeType": "text/csv", "buffer": ROSTER.encode("cp1252")}
    page.get_by_label("Roster file").set_input_files(file)
    with page.expect_navigation():
        press(page, "Preview")
    page.get_by_role("button", name="Import 3 learners").dblclick()
    links = {account: link for account, _, link in download(page, "Download for a mail merge")[1:]}
    return [links[f"{name}@example.edu"] for name in ("one", "two", "three")]


def set_assignment(page, due_in_hours=-1):
    """By default its deadline passed an hour ago, so that all submissions are a day late."""
    follow(page, "Assignments", "New assignment")
    page.get_by_label("Title").fill("Week one")
    page.get_by_label("Opening").fill(in_hours(-48))
    page.get_by_label("Deadline").fill(in_hours(due_in_hours))
    page.get_by_label("Add one", exact=True).check()
    page.get_by_label("Points for Add one").fill("20")
    page.get_by_label("Late penalty").fill("25")
    page.get_by_label("virtual GPU").check()
    press(page, "Make the assignment")


def arrive_and_submit(page, link, source):
    page.goto(link)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Set the password")
    follow(page, "Kernels", "Week one", "Add one")
    assert words(page.locator(".homework")).endswith("JST · 20 points")

    chromium.write(page, source)
    press(page, "Submit")
    assert page.locator("#result .verdict").inner_text() == "Accepted"


def test_a_course_runs_from_its_roster_to_its_grades(new_page, problem):
    teacher, learner = new_page(), new_page()
    make_course(teacher)
    links = import_roster(teacher)
    set_assignment(teacher)

    for link, source in zip(links, (add_one.CORRECT, add_one.CORRECT, ONE_BLOCK_ONLY), strict=True):
        arrive_and_submit(learner, link, source)
    follow(learner, "Week one")
    assert words(learner.locator(".reasons")) == "1 day late, which costs 25%."

    follow(teacher, "Grades", "Learner Two", "Grant an extension")
    teacher.get_by_label("New deadline").fill(in_hours(24))
    press(teacher, "Grant it")
    teacher.get_by_text("The extension is granted").wait_for()
    follow(teacher, "Grades")
    assert grades(teacher, "Learner One") == grades(teacher, "Learner Thrée") == "15 15 1 day late"
    assert grades(teacher, "Learner Two") == "20 extended 20"

    set_cases(problem, 100, 300)
    follow(teacher, "Regrades")
    press(teacher, "Start the regrade")
    teacher.get_by_text("1 verdict and 1 grade would change").wait_for()
    learner.reload()
    assert "15 of 20 points" in words(learner.locator("main"))

    press(teacher, "Apply", "Apply it")
    teacher.get_by_text("The regrade is applied").wait_for()
    learner.reload()
    assert "Week one 0 of 20 points" in words(learner.locator("main"))
    follow(learner, "Wrong answer")
    assert words(learner.get_by_role("region", name="Earlier results").locator("summary")).startswith(
        "Accepted"
    )

    follow(teacher, "What to teach")
    assert "2 solved it, 1 tried without success" in words(teacher.locator(".insight"))
    assert "N=300 Example 1 learner" in words(teacher.locator(".insight"))

    follow(teacher, "Grades")
    of_assignment = download(teacher, "Export CSV")
    follow(teacher, "Kernels", "Gradebook")
    assert download(teacher, "Export CSV") == of_assignment
    assert of_assignment == [
        ["Account", "Name", "Student ID", "Week one: add-one (20)", "Week one (20)", "Total (20)"],
        ["three@example.edu", "'=Learner Thrée", "003", "0", "0", "0"],
        ["one@example.edu", "Learner One", "001", "15", "15", "15"],
        ["two@example.edu", "Learner Two", "002", "20", "20", "20"],
    ]
