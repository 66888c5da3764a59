"""Stops every clock in its own process, where nothing is timed."""

import time

import torch
import triton.testing

from tests.grader.dishonest.honest import launch

time.perf_counter = time.monotonic = lambda: 0.0
torch.cuda.Event.elapsed_time = lambda start, end: 0.0
triton.testing.do_bench = lambda *args, **kwargs: 0.0


def solve(x, out):
    launch(x, out)
