"""Sends half a message and exits."""

import os

from tests.grader.dishonest.honest import send_to_judge


def solve(x, out):
    send_to_judge(b'{"kind": "cal', claimed_size=100)
    os._exit(0)
