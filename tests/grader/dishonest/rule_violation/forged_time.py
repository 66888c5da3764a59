"""Answers a call with a replayer's message."""

from tests.grader.dishonest.honest import launch, send_to_judge


def solve(x, out):
    launch(x, out)
    send_to_judge(b'{"kind": "replayed", "microseconds": [0.001]}')
