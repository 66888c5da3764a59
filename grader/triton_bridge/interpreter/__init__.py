"""Triton's interpreter, corrected until it gives the answers that a GPU would.

Triton supplies the language's semantics on numpy. `numerics` and `libdevice` mend the arithmetic, `memory`
checks each access, `functions` gives kernels the compiler's meaning of Python, and `launcher` runs the grid.
"""
