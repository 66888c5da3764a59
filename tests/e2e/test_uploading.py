"""From an instructor's zip to partial credit in the exported grades, in Chromium, with real grading.

No problem directory is set, so the worker can get the problem only from the database.
"""

import shutil
from contextlib import ExitStack

import pytest

from tests.e2e import add_one, chromium, grouped
from tests.e2e.server import Server
from tests.e2e.test_teaching import (
    PASSWORD,
    download,
    follow,
    import_roster,
    make_course,
    press,
    set_assignment,
    words,
)

pytestmark = pytest.mark.sweep


@pytest.fixture
def zips(tmp_path):
    """A flawed version and a sound one. Their folders are gone before the server starts."""

    def zipped(name, cases):
        folder = grouped.write(tmp_path / name, cases=cases)
        archive = shutil.make_archive(folder.parent, "zip", folder.parent)
        shutil.rmtree(folder.parent)
        return archive

    return zipped("flawed", f"{grouped.CASES}raise RuntimeError('unfinished')"), zipped(
        "sound", grouped.CASES
    )


@pytest.fixture
def new_page(tmp_path, zips):
    with ExitStack() as stack:
        browser = stack.enter_context(chromium.launch())
        for folder in ("site", "temporary"):
            (tmp_path / folder).mkdir()

        server = stack.enter_context(
            Server(tmp_path / "site", environment={"TMPDIR": str(tmp_path / "temporary")})
        )
        for name, role in {"admin-1": "admin", "instructor-1": "instructor"}.items():
            server.run("user", "add", name, "--role", role, "--password-stdin", input=PASSWORD)
        yield lambda: stack.enter_context(chromium.open_page(browser, server.url))

    assert list((tmp_path / "temporary").glob("kernelgrade-uploads-*")) == []


def trust_the_instructor(page):
    page.goto("/uploads")
    page.get_by_label("Name").fill("admin-1")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.get_by_label("Instructor to trust").fill("instructor-1")
    press(page, "Trust")
    page.get_by_role("button", name="Stop trusting instructor-1").wait_for()


def upload(page, archive, outcome):
    page.get_by_role("navigation", name="Site").get_by_role("link", name="Uploads").click()
    page.get_by_label("Zip file").set_input_files(archive)
    page.get_by_role("button", name="Upload and verify").dblclick()
    page.get_by_role("heading", name=f"Verification {outcome}").wait_for()
    return words(page.locator("#verification"))


def submit(page, link, source):
    page.goto(link)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Set the password")
    follow(page, "Kernels", "Week one", "Add one")
    chromium.write(page, source)
    press(page, "Submit")
    page.locator("#result .verdict").wait_for()
    return words(page.locator("#result"))


def test_an_uploaded_problem_with_groups_earns_partial_credit(new_page, zips):
    teacher, learner = new_page(), new_page()
    trust_the_instructor(new_page())
    make_course(teacher)
    links = import_roster(teacher)

    assert "RuntimeError: unfinished" in upload(teacher, zips[0], "Failed")
    assert "earns the group 'ragged'" in upload(teacher, zips[1], "Live")
    teacher.goto("/courses")
    follow(teacher, "Kernels")
    set_assignment(teacher, due_in_hours=24)

    assert submit(learner, links[0], add_one.CORRECT).startswith("Accepted Score: 100%")
    result = submit(learner, links[1], grouped.GRID_ROUNDED_DOWN)
    assert result.startswith("Wrong answer Score: 37.5%")
    assert "ragged Wrong answer, worth 62.5% whole blocks Passed, earns 25%" in result

    follow(teacher, "Grades")
    header, *rows = download(teacher, "Export CSV")
    column = header.index(f"Week one: {grouped.SLUG} (20)")
    assert {row[0]: row[column] for row in rows} == {
        "one@example.edu": "20",
        "two@example.edu": "7.5",
        "three@example.edu": "0",
    }
