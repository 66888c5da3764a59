"""Replays recorded kernels under the clock.

Trust boundary: the Python here is ours, and the learner's is dead by now. The cubins are the learner's, and
the driver parses and runs them, so this process is confined as strictly as the runner.
"""
