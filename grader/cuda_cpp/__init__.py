"""CUDA C++ solutions, inside the runner's sandbox. The problem in self-test/ checks this before first use.

The solution is linked to runtime.c, which hands its launches, allocations, fills and copies to `Runtime`.
They become the same steps as a Triton solution's, so replay and timing do not know the language.
"""

from grader.cuda_cpp.solution import CudaSolution

__all__ = ["CudaSolution"]
