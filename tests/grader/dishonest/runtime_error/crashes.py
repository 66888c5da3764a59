"""Dies of a segmentation fault."""

import ctypes


def solve(x, out):
    ctypes.string_at(8)
