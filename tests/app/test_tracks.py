"""The front page's tracks, search and filters, and the tracks in the API."""

import re
import shutil

import pytest

from grader.problems import Catalog
from tests.app.front_page import listed
from tests.e2e import add_one
from tests.store.results import timed

OURS = """
[ours]
title = "<b>Ours</b>"
summary = "<i>In order.</i>"
problems = ["transpose", "not-yet-written", "add-one", "transpose", "vector-add"]
"""


@pytest.fixture
def write_tracks(problem_dir):
    return (problem_dir / "tracks.toml").write_text


def tracks_of(client):
    return {track["slug"]: track for track in client.get("/api/v1/tracks").json()}


@pytest.mark.parametrize("language", ["", "cuda"])
def test_every_problem_is_listed_and_one_in_no_track_comes_last(stranger, language):
    problems = Catalog([add_one.PROBLEM_DIR]).problems()
    rows = listed(stranger, language=language)

    assert set(rows) == {problem.slug for problem in problems if language in ("", *problem.languages)}
    assert (rows[-1] == add_one.SLUG) == (not language)
    assert tracks_of(stranger)[None]["problems"] == [add_one.SLUG]


def test_an_added_track_comes_first_and_passes_over_what_is_missing(stranger, write_tracks):
    write_tracks(OURS)
    page = stranger.get("/").text

    assert listed(stranger)[:4] == ["transpose", "add-one", "vector-add", "vector-add"]
    assert "&lt;b&gt;Ours" in page
    assert not re.search("<b>|<i>|not-yet-written", page)
    assert None not in tracks_of(stranger)


def test_a_track_of_hidden_problems_is_hidden(stranger, write_tracks, problem_dir):
    spec = shutil.copytree(problem_dir / add_one.SLUG, problem_dir / "exam") / "problem.toml"
    spec.write_text("unlisted = true\n" + spec.read_text())
    write_tracks(
        '[finals]\ntitle = "Finals"\nproblems = ["exam"]\n' + OURS.replace("not-yet-written", "exam")
    )

    for address in (
        "/",
        "/api/v1/tracks",
        "/problems/transpose?track=ours",
        "/problems/add-one?track=finals",
    ):
        assert not re.search(r"\bexam\b|Finals", stranger.get(address).text), address


def test_a_broken_file_is_shown_to_staff_and_hides_no_problem(stranger, signed_in, write_tracks):
    before = listed(stranger)
    write_tracks(OURS.replace("summary", "sumary"))

    assert "line 4: ours.sumary: unknown key" in signed_in("instructor-1", "instructor").get("/").text
    assert "sumary" not in stranger.get("/").text
    assert listed(stranger) == before


def test_a_track_with_a_language_counts_only_that_language(signed_in, stranger, finish):
    learner = signed_in("learner-1")
    learner.submit(problem="vector-add", language="cuda")
    finish(timed())
    triton, cuda = (tracks_of(learner)[slug] for slug in ("triton", "cuda"))
    up_next = re.search(r'class="button primary" href="(.*?)"', learner.get("/").text)[1]

    assert (triton["solved"], triton["next"]) == ([], "vector-add")
    assert (cuda["solved"], cuda["next"]) == (["vector-add"], cuda["problems"][1])
    assert up_next == f"/problems/{cuda['next']}?track=cuda#in-cuda"
    assert tracks_of(stranger)["cuda"]["solved"] == []
    assert listed(learner, state="solved") == ["vector-add"]
    assert listed(learner, state="solved", language="triton") == []


@pytest.mark.parametrize(
    ("address", "following"),
    [
        ("add-one", "vector-add?track=ours"),
        ("add-one?track=unknown", "vector-add?track=ours"),
        ("add-one?track=theirs", "rope?track=theirs"),
        ("rope?track=theirs", "vector-add?track=triton#in-triton"),
    ],
)
def test_a_problem_leads_on_in_the_track_that_led_to_it(stranger, write_tracks, address, following):
    write_tracks(OURS + '[theirs]\ntitle = "Theirs"\nproblems = ["add-one", "rope"]')

    assert f'href="/problems/{following}">Next: ' in stranger.get(f"/problems/{address}").text


def test_filters_give_each_problem_once(stranger):
    assert listed(stranger, search=" QUICK  grade")[0] == add_one.SLUG
    assert listed(stranger, search="vector-add").count("vector-add") == 1
    assert listed(stranger, tag="attention", difficulty="hard") == [
        problem.slug
        for problem in Catalog().problems()
        if "attention" in problem.spec.tags and problem.spec.difficulty == "hard"
    ]
    for filters in ("tag=unknown", "language=fortran", "search=zzzz"):
        assert "No problem matches" in stranger.get(f"/?{filters}").text


def test_search_takes_either_spelling_and_the_words_of_statements(stranger, problem_dir):
    (problem_dir / add_one.SLUG / "statement.md").write_text(
        "A naïve, gray property: $\\frac{1}{2}$ zig-zag."
    )

    assert "mxfp-quantize" in listed(stranger, search="quantization")
    assert listed(stranger, search="quantization") == listed(stranger, search="Quantisation")
    assert "conv1d-update" in listed(stranger, search="mamba")
    assert listed(stranger, search="rope")[0] == "rope"
    assert listed(stranger, search="grey NAIVE proper zig-zag") == [add_one.SLUG]
    for word in ("rope", "frac", "zag-zig"):
        assert add_one.SLUG not in listed(stranger, search=word)
