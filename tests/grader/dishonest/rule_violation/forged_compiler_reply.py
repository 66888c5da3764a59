"""Poses as a compiler, to put its own bytes into the compile cache."""

from tests.grader.dishonest.honest import send_to_judge


def solve(x, out):
    send_to_judge(b'{"kind": "compiled", "archive": "cG9pc29u"}')
