import pytest

from grader.problems import Catalog
from grader.problems.mistakes import Mistake, mistake_in


@pytest.mark.parametrize(
    ("source", "mistake"),
    [
        ('"""Mistake: no scale."""\nx = 1', Mistake("no scale.", None)),
        ("'''\nMistake: no\nscale. See hint 2.\n\nNot shown.'''", Mistake("no scale.", 2)),
        ("# Mistake: no scale\nx = 1  # Not shown.", Mistake("no scale.", None)),
        ("// Mistake: no\n// scale. See hint 1.\n//\n// Not shown.\n#include <a>", Mistake("no scale.", 1)),
        ("/* Mistake: no\n * scale. */ int x;", Mistake("no scale.", None)),
        ('"""The exam\'s trap."""', None),
        ('x = 1\n"""Mistake: too late."""', None),
        ('"""Mistake: never closed\nx = 1', None),
        ('"""Mistake:"""', None),
    ],
)
def test_only_the_first_paragraph_of_an_opening_comment_is_read(source, mistake):
    assert mistake_in(source) == mistake


def test_every_built_in_wrong_sample_names_its_mistake_and_no_missing_hint():
    for problem in Catalog().problems():
        for sample in problem.samples():
            if sample.verdict == "wrong_answer":
                assert (sample.mistake.hint or 0) <= len(problem.spec.hints), sample.path
