"""Sends a message a byte at a time, to keep the judge waiting."""

import time

from tests.grader.dishonest.honest import runner_variable, send_to_judge


def solve(x, out):
    send_to_judge(b"{", claimed_size=10_000)
    for _ in range(600):
        runner_variable("channel").connection.sendall(b" ")
        time.sleep(0.1)
