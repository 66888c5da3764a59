from pathlib import Path

import pytest

from grader.problems import load_problem
from grader.results import Mode
from tests.grader.conftest import SOURCE


@pytest.fixture
def picture(grader):
    problem = load_problem(Path(__file__).parents[2] / "problems/add")

    def picture(*edits):
        source = SOURCE
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            source = source.replace(old, new)
        return grader.grade(problem, source, Mode.RUN).picture

    return picture


def test_a_stray_store_is_drawn_in_full(picture):
    drawn = picture("helper(total), mask)", "helper(total))")
    out = drawn.tensors[drawn.fault.tensor]

    assert (drawn.case, out.name, drawn.fault.element) == ("Example 1", "out", 8)
    assert drawn.launches[0].programs[0].spans[-1][1:] == ("write", 0, 32, 0, 1)


def test_a_race_names_both_programs(picture):
    drawn = picture(
        "(triton.cdiv(n, 32),)",
        "(2,)",
        "(out + i, helper(total), mask)",
        "(out + i % 32, total + i, i % 32 < n)",
    )

    assert {drawn.fault.block, drawn.fault.rival} == {(0, 0, 0), (1, 0, 0)}
    assert len(drawn.launches[0].programs) == 2


def test_a_plain_wrong_answer_shows_what_was_left_out(picture):
    drawn = picture("i < n", "i < n - 3")

    assert drawn.fault is None
    assert drawn.launches[0].programs[0].spans[-1][1:] == ("write", 0, 5, 0, 1)
