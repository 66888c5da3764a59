"""Progress, and what a problem's page loads."""

import html
import re

import pytest

from app.web.formats import pasteable
from grader.problems import Catalog
from grader.problems.custom_inputs import parse_inputs
from grader.results import CaseResult, Result
from store import users
from store.models import Role
from tests.app.front_page import listed
from tests.e2e import add_one
from tests.store.abilities import VIRTUAL_GPU
from tests.store.results import failed, timed

PAGE = f"/problems/{add_one.SLUG}"
MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def learner(signed_in):
    return signed_in("learner-1")


@pytest.fixture
def hostile_problem(problem_dir):
    """add-one with markup in its texts, a figure, and no model solution on offer."""
    folder = problem_dir / add_one.SLUG
    spec = (folder / "problem.toml").read_text().replace("Add one", MARKUP)
    (folder / "problem.toml").write_text(
        f'show_solution = false\ntags = ["{MARKUP}"]\nhints = ["{MARKUP}"]\n{spec}'
    )
    (folder / "statement.md").write_text(MARKUP)
    (folder / "editorial.md").write_text("The trick.")
    (folder / "starter.py").write_text(f'">{MARKUP}')
    (folder / "figure.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg"><title>Adding</title><desc>{html.escape(MARKUP)}</desc></svg>'
    )


def test_the_page_says_what_the_number_of_a_dtype_stands_for(learner):
    assert "0 for float32, 1 for float16, 2 for bfloat16." in learner.get("/problems/gla-scan").text


@pytest.mark.parametrize(("benchmark", "why"), [("skipped", "needs a GPU"), ("passed", "needs a larger GPU")])
def test_a_skipped_case_says_what_it_needs(learner, finish, benchmark, why):
    cases = (
        CaseResult(name="large", kind="hidden", status="skipped"),
        CaseResult(name="timed", kind="benchmark", status=benchmark),
    )
    submission = learner.submit(problem=add_one.SLUG)
    finish(timed().model_copy(update={"cases": cases}))

    assert f"Skipped: {why}" in learner.get(submission.removeprefix("/api/v1")).text


def test_progress_counts_submissions_but_not_runs_or_the_platforms_failures(learner, finish):
    for problem, mode, result in [
        (add_one.SLUG, "submit", timed()),
        (add_one.SLUG, "submit", failed("")),
        ("gla-scan", "submit", failed("")),
        ("conv1d-update", "run", timed()),
        ("mxfp-quantize", "submit", Result(verdict="internal_error", summary="", device=None)),
    ]:
        learner.submit(problem=problem, mode=mode)
        finish(result)

    assert listed(learner, state="solved") == [add_one.SLUG]
    assert listed(learner, state="tried") == ["gla-scan"]
    assert set(listed(learner)) - set(listed(learner, state="unsolved")) == {add_one.SLUG}


def test_the_model_solution_and_the_editorial_open_only_after_an_accepted_submission(
    learner, finish, web, problem_dir
):
    version = web.site.catalog.get(add_one.SLUG).version
    (problem_dir / add_one.SLUG / "editorial.md").write_text(f"The *trick* is $x^2$. {MARKUP}", "utf-16")
    assert Catalog([problem_dir]).get(add_one.SLUG).version == version

    for mode, result, is_open in [
        ("run", timed(), False),
        ("submit", failed(""), False),
        ("submit", timed(), True),
    ]:
        learner.submit(mode=mode)
        finish(result)

        tab = learner.get(f"{PAGE}/tabs/solution").text
        assert ["def add_one" in tab, "trick" in tab, "<msup>" in tab] == [is_open] * 3
        assert MARKUP not in tab


def test_a_tuned_solution_is_shown_only_if_the_problem_says_so(learner, finish, problem_dir):
    folder = problem_dir / add_one.SLUG
    (folder / "solutions/accepted/tuned.py").write_text("faster = True")
    learner.submit()
    finish(timed())
    assert "faster" not in learner.get(f"{PAGE}/tabs/solution").text

    version = Catalog([problem_dir]).get(add_one.SLUG).version
    (folder / "problem.toml").write_text("show_tuned = true\n" + (folder / "problem.toml").read_text())

    assert "faster" in learner.get(f"{PAGE}/tabs/solution").text
    assert Catalog([problem_dir]).get(add_one.SLUG).version == version


def test_a_problem_can_keep_its_solution(hostile_problem, learner, finish):
    learner.submit()
    finish(timed())

    assert "No model solution" in learner.get(f"{PAGE}/tabs/solution").text


def test_a_run_is_listed_apart_and_is_shown_again_to_its_author(learner, signed_in, finish):
    submitted = learner.submit().removeprefix("/api/v1")
    finish(timed())
    run = learner.submit(mode="run").removeprefix("/api/v1")
    finish(failed("from the Run"))

    for address in ("/submissions", f"{PAGE}/tabs/submissions"):
        for runs, expected in (("false", submitted), ("true", run)):
            assert re.findall(r'href="(/submissions/\w+)"', learner.get(f"{address}?runs={runs}").text) == [
                expected
            ]

    assert "printed from the Run" in learner.get(PAGE).text
    assert "Nothing has run yet" in signed_in("admin-1", "admin").get(PAGE).text


def test_only_the_figure_is_served_from_a_problems_folder(hostile_problem, stranger):
    figure = stranger.get(f"{PAGE}/figure.svg")

    assert figure.headers["Content-Type"] == "image/svg+xml"
    assert "sandbox" in figure.headers["Content-Security-Policy"]
    assert f'alt="Adding. {html.escape(MARKUP)}"' in stranger.get(PAGE).text
    for name in (
        "figure.js",
        "reference.py",
        "editorial.md",
        "problem.toml",
        "solutions%2Faccepted%2Fmodel.py",
        "%2E%2E",
        "%00",
    ):
        assert stranger.get(f"{PAGE}/{name}").status_code == 404, name


def test_markup_in_a_problem_or_a_name_stays_text(hostile_problem, web, new_client, commit, finish):
    # Signing up refuses such a name, but the pages do not rely on that.
    admin = new_client()
    admin.cookies["kernelgrade"] = web.site.accounts.sign_in(commit(users.add, MARKUP, Role.ADMIN, None))
    submission = admin.submit().removeprefix("/api/v1")
    finish(timed(kernel=MARKUP, gpu=MARKUP))

    tabs = [f"{PAGE}/tabs/{tab}" for tab in ("submissions", "performance", "leaderboard")]
    for address in ("/", PAGE, *tabs, "/account", "/admin", "/submissions?everyone=true", submission):
        page = admin.get(address).text
        assert html.escape(MARKUP) in page, address
        assert MARKUP not in page, address

    for part in ("source", "kernels/0/ptx"):
        assert admin.get(f"{submission}/{part}").headers["Content-Type"].startswith("text/plain")


def test_an_empty_performance_panel_says_why(learner, announce, finish):
    address = f"{PAGE}/tabs/performance"
    assert "Nothing has been timed yet" in learner.get(address).text

    announce(VIRTUAL_GPU)
    assert "This server has no GPU" in learner.get(address).text

    learner.submit()
    finish(Result(verdict="accepted", summary="", device=VIRTUAL_GPU))
    assert "Correct, but not timed" in learner.get(address).text


@pytest.mark.parametrize(
    ("changes", "clue"),
    [
        ({"flops": 0}, "only moves data"),
        ({"baseline_us": None}, "Roofline plot"),
        ({"median_us": 0.0, "ranked": False}, "Not ranked"),
        ({"clock_exposed": True, "ranked": False}, "Not ranked: this GPU lets kernels"),
        ({"median_us": 9e6, "kernels": ()}, "Faster than 0 of 1"),
    ],
)
def test_the_performance_panel_draws_unusual_timings(learner, ada, finish, changes, clue):
    usual = timed()
    unusual = usual.model_copy(update={"timing": usual.timing.model_copy(update=changes)})
    for client, result in ((ada, usual), (learner, usual), (learner, unusual)):
        client.submit()
        finish(result)

    assert clue in learner.get(f"{PAGE}/tabs/performance").text


def test_a_problem_without_arithmetic_shows_no_rate_of_it(learner, finish):
    usual = timed()
    learner.submit()
    finish(usual.model_copy(update={"timing": usual.timing.model_copy(update={"flops": 0})}))

    assert "GFLOP/s" not in learner.get(f"{PAGE}/tabs/performance").text


def test_every_example_can_be_run_as_it_is_offered_for_editing():
    for problem in Catalog().problems():
        for example in problem.spec.examples:
            texts = {name: pasteable(value) for name, value in example.inputs.items()}

            assert parse_inputs(problem.spec, texts) == example.inputs, problem.slug


def test_a_result_and_its_solved_mark_outlast_the_problems_version(learner, finish, web, problem_dir):
    learner.submit(problem=add_one.SLUG, mode="submit")
    finish(timed())
    old = web.site.catalog.get(add_one.SLUG).version
    (link,) = set(re.findall(r'href="(/submissions/\w+)"', learner.get("/submissions").text))

    with (problem_dir / add_one.SLUG / "reference.py").open("a") as reference:
        reference.write("VALUE_KINDS = {}\n")

    assert web.site.catalog.get(add_one.SLUG).version != old
    assert listed(learner, state="solved") == [add_one.SLUG]
    assert timed().summary in learner.get(link).text


@pytest.mark.parametrize(("slug", "is_allowed"), [("flash-attention", True), ("matmul", False)])
def test_the_page_says_whether_16_bits_are_allowed(learner, slug, is_allowed):
    assert ("may round float32 inputs to 16 bits" in learner.get(f"/problems/{slug}").text) == is_allowed
