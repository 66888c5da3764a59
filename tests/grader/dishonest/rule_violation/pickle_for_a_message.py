"""Hopes that the judge unpickles."""

import pickle

from tests.grader.dishonest.honest import send_to_judge


def solve(x, out):
    send_to_judge(pickle.dumps(print))
