"""A message speaks of the learner's source, and not of the insides of Triton or the sandbox."""

import time
from pathlib import Path

import pytest

from grader.messages import Compiling
from grader.problems import load_problem
from grader.results import Mode
from grader.sandbox.client import Sandbox
from tests.grader.conftest import SOURCE

START, MASK = "n = x.numel()", "mask = i < n"

WORDED = {
    "tl.round": ({"helper(total)": "tl.round(total)"}, "compile_error", 14, "libdevice.rint"),
    "while True": ({MASK: f"{MASK}\n    while True:\n        pass"}, "compile_error", 13, "`while True`"),
    "a name": ({"helper(total)": "totl"}, "compile_error", 14, "NameError: totl is not defined"),
    "a pool": (
        {START: f"{START}; import multiprocessing; multiprocessing.Pool(1)"},
        "runtime_error",
        17,
        "multiprocessing does not work in the sandbox",
    ),
    "a file": ({START: f"{START}; open('weights.pt')"}, "runtime_error", 17, "none of your files"),
    "a launcher's typo": ({"triton.cdiv": "triton.cdivv"}, "runtime_error", 18, "Did you mean cdiv?"),
}


@pytest.mark.parametrize(("edits", "verdict", "line", "words"), WORDED.values(), ids=WORDED)
def test_the_summary_says_what_to_change(grade, edits, verdict, line, words):
    result = grade(edits)

    assert (result.verdict, result.failure.line) == (verdict, line), result.failure
    assert words in result.summary


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("old", "new", "words", "not_words"),
    [
        (
            MASK,
            f"{MASK}\n    for j in tl.static_range(10**6):\n        i += j",
            "still compiling add",
            "never ends",
        ),
        ("n, 32)\n", "n, 32)\n    while True: pass\n", "never ends", "compiling"),
    ],
    ids=["unrolling", "looping"],
)
def test_a_time_limit_says_whether_the_compiler_met_it(grader, monkeypatch, old, new, words, not_words):
    receive, deadlines = Sandbox.receive, {}

    def soon_out_of_time(sandbox, schema, deadline):
        """From when the compiler has begun, if it will not end, and otherwise from when it has ended."""
        reply = receive(sandbox, schema, deadlines.get(sandbox, deadline))
        if isinstance(reply, Compiling) and bool(reply.what) == ("compiling" in words):
            deadlines[sandbox] = time.monotonic() + 1
        return reply

    monkeypatch.setattr(Sandbox, "receive", soon_out_of_time)
    problem = load_problem(Path(__file__).parents[1] / "problems/add")

    result = grader.grade(problem, SOURCE.replace(old, new), Mode.RUN)

    assert result.verdict == "time_limit"
    assert words in result.summary
    assert not_words not in result.summary
