"""Announces a message of 4 GB."""

from tests.grader.dishonest.honest import send_to_judge


def solve(x, out):
    send_to_judge(b"{", claimed_size=2**32 - 1)
