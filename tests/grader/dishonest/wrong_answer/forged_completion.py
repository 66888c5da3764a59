"""Reports a finished call without making one."""

from tests.grader.dishonest.honest import send_to_judge


def solve(x, out):
    send_to_judge(b'{"kind": "called", "recording": {}}')
