import pytest

from app.cli.display import show_result
from tests.store.results import FAILURE_DETAILS, TIMING_DETAILS, failed, timed

TRICKS = "[/bold] [link=x] :smile: \x1b[2J \x9b \r \u202e"


@pytest.mark.parametrize(
    ("result", "details"),
    [
        (failed(""), [*FAILURE_DETAILS, ".+#"]),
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
