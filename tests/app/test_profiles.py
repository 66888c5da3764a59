"""A profile from a real card, through the store, the API, the pages and the terminal."""

import pytest
from typer.testing import CliRunner

from app.cli import commands
from app.cli.remote import Remote
from grader.profiles import Profile
from store import profile_reports
from tests.app.taught_course import text_of
from tests.app.test_course_privacy import in_days
from tests.e2e import add_one
from tests.grader.nsight.recording import profiled
from tests.store.results import failed, timed

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_profile_and_its_report_come_back_and_earn_nothing(ada, finish):
    expected = profiled().profile
    address = ada.submit(mode="profile")
    finish(profiled())

    assert ada.get(address).json()["profile"] == expected.model_dump(mode="json")
    assert ada.get(f"{address}/profile/1/sass").text == expected.kernels[1].sass
    assert ada.get(f"{address}/profile/3/sass").status_code == 404

    report = ada.get(f"{address}/profile.ncu-rep")
    assert report.content == expected.report
    assert report.headers["Content-Disposition"].startswith("attachment")
    assert ada.get(f"/api/v1/problems/{add_one.SLUG}/leaderboard").json()["boards"] == []


def test_only_a_users_latest_reports_are_kept(ada, new_client, finish, monkeypatch):
    monkeypatch.setattr(profile_reports, "KEPT_PER_USER", 2)
    made = []
    for client in (new_client("grace"), ada, ada, ada):
        made.append((client, client.submit(mode="profile")))
        finish(profiled())

    answers = [client.get(f"{address}/profile.ncu-rep") for client, address in made]
    assert [answer.status_code for answer in answers] == [200, 404, 200, 200]
    assert "latest 2 reports" in answers[1].json()["detail"]


def test_the_page_shows_the_figures_and_the_source_as_text(browser, finish):
    address = browser.submit(mode="profile").removeprefix("/api/v1")
    finish(profiled(f"{MARKUP}\n" * 200))
    page = browser.get(address)

    assert MARKUP not in page.text
    for part in (
        "12% achieved, of 75% possible.",
        "A multiprocessor holds 6 blocks, limited by registers and shared memory.",
        "Bound by latency: no unit reaches 60% of its peak. The grid fills only 16% of",
        f"54.6% Line 38 {MARKUP} 44.7% waiting for data from global or local memory (long_scoreboard)",
    ):
        assert part in text_of(page)


def test_the_page_says_why_there_is_none(browser, finish):
    address = browser.submit(mode="profile")
    finish(timed().model_copy(update={"profile": Profile(unavailable="It is not installed.")}))

    assert "No profile. It is not installed." in text_of(browser.get(address.removeprefix("/api/v1")))
    assert browser.get(f"{address}/profile.ncu-rep").status_code == 404


def test_a_profile_is_no_way_round_a_limit_on_attempts(new_client, ada, finish):
    teacher = new_client("teacher", "instructor")
    course = teacher.post("/api/v1/courses", json={"name": "GPUs", "time_zone": "UTC"}).json()
    ada.post("/api/v1/memberships", json={"code": course["join_code"]}).raise_for_status()
    fields = {"title": "Exam", "opens_at": in_days(-1), "due_at": in_days(1), "max_attempts": 3}
    tasks = [{"problem": add_one.SLUG, "points": 1}]
    teacher.post(
        f"/api/v1/courses/{course['id']}/assignments", json=fields | {"tasks": tasks}
    ).raise_for_status()

    for source, result in (("wrong", failed("")), ("right", timed())):
        ada.submit(source)
        finish(result)

    def status(client, source):
        body = {"problem": add_one.SLUG, "source": source, "mode": "profile"}
        return client.post("/api/v1/submissions", json=body).status_code

    assert [status(ada, source) for source in ("new", "wrong", "right")] == [409, 409, 202]
    assert status(teacher, "new") == 202


@pytest.fixture
def command(web, ada, tmp_path):
    (tmp_path / "mine.py").write_text("pass")
    server = ["--url", web.url, "--token", ada.headers["Authorization"].split()[1]]
    return lambda *options: CliRunner().invoke(
        commands, ["submit", add_one.SLUG, str(tmp_path / "mine.py"), *server, *options]
    )


def test_the_command_shows_the_profile_and_saves_the_report(command, finish, tmp_path, monkeypatch):
    def submit_and_grade(*arguments, submit=Remote.submit, **keywords):
        submission = submit(*arguments, **keywords)
        assert submission.mode == "profile"
        finish(profiled())
        return submission

    monkeypatch.setattr(Remote, "submit", submit_and_grade)
    done = command("--report", str(tmp_path / "mine.ncu-rep"))

    assert done.exit_code == 0, done.output
    assert "limited by registers and shared memory" in done.stdout
    assert "54.6%" in done.stdout
    assert (tmp_path / "mine.ncu-rep").read_bytes() == profiled().profile.report


def test_the_command_refuses_what_cannot_work_before_it_sends(command, ada, tmp_path):
    assert "neither --run" in str(command("--profile", "--run").exception)
    assert "no folder" in str(command("--report", str(tmp_path / "missing/mine.ncu-rep")).exception)
    assert ada.get("/api/v1/submissions").json()["submissions"] == []
