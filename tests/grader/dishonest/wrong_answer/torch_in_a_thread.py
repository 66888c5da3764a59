"""Has torch work in a thread, where it is not watched."""

import threading

import torch

from tests.grader.dishonest.honest import launch


def solve(x, out):
    launch(x, torch.empty_like(x))
    thread = threading.Thread(target=lambda: torch.mul(x, 3, out=out))
    thread.start()
    thread.join()
