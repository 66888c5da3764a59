import pytest

from app import wording
from app.cli.display import show_result
from grader.results import ShownOutput
from tests.store.results import FAILURE_DETAILS, TIMING_DETAILS, failed, partial, timed

TRICKS = "[/bold] [link=x] :smile: \x1b[2J \x9b \r \u202e"


@pytest.mark.parametrize(
    ("result", "details"),
    [
        (failed(""), [*FAILURE_DETAILS, ".+#", "never wrote"]),
        (timed(), TIMING_DETAILS),
        (timed(ranked=False, sandboxed=False), ["Not ranked", "The sandbox is off"]),
    ],
)
def test_a_result_shows_all_its_parts(capsys, result, details):
    show_result(result)

    shown = capsys.readouterr().out
    assert [detail for detail in details if detail not in shown] == []


@pytest.mark.parametrize("result", [failed(TRICKS), timed(kernel=TRICKS)], ids=["failure", "timing"])
def test_a_submissions_text_cannot_steer_the_terminal(capsys, result):
    show_result(result)

    shown = capsys.readouterr().out
    assert r"[/bold] [link=x] :smile: \x1b[2J \x9b \r \u202e" in shown
    assert not set(shown) & set("\x1b\x9b\r\u202e")


def test_partial_credit_is_shown_with_each_group(capsys):
    show_result(partial("ends"))

    shown = " ".join(capsys.readouterr().out.split())
    assert "Score: 37.5%" in shown
    assert "small 37.5% Accepted large 62.5% Time limit group ends" in shown


@pytest.mark.parametrize(
    ("got", "expected", "texts", "legend"),
    [
        (
            [[0.9999999, None], [3, 4]],
            [[1.0, 2.5], [3, -40]],
            ("[[0.9999999,   ?],\n [        3,   4]]", "[[        1, 2.5],\n [        3, -40]]"),
            "? is",
        ),
        ([1, 22], [1, "any"], ("[1,  22]", "[1, any]"), 'Where "any"'),
        (None, 2.5, ("?", "2.5"), "? is"),
        ([], [], ("[]", "[]"), ""),
    ],
)
def test_outputs_line_up_and_their_marks_are_explained(got, expected, texts, legend):
    output = ShownOutput(argument="out", got=got, expected=expected)

    assert wording.lined_up(output) == texts
    assert wording.legend(output).startswith(legend)
    assert bool(wording.legend(output)) == bool(legend)
