"""Never returns, and ignores the polite signals."""

import signal


def solve(x, out):
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGALRM):
        signal.signal(number, signal.SIG_IGN)
    while True:
        pass
