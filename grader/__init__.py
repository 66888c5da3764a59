"""Grades GPU kernels.

`grader.judge.Grader` is the entry point. `grader.results`, `grader.source` and `grader.problems` load
without torch or Triton, so that a web process can use them.
"""
