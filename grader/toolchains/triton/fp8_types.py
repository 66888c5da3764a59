"""Triton's FP8 types that are easily taken for torch's."""

import re

# With the one that is meant, and torch's name for that.
_MEANT = {
    "float8e4b15": ("has an exponent bias of 15 and reaches only 1.75", "float8e4nv", "float8_e4m3fn"),
    "float8e4b8": ("is for AMD's GPUs", "float8e4nv", "float8_e4m3fn"),
    "float8e5b16": ("is for AMD's GPUs", "float8e5", "float8_e5m2"),
}
_USE = re.compile(rf"[^#]*\.({'|'.join(_MEANT)})\b")


def doubtful_types(source: str) -> dict[int, str]:
    """For each line that names one, what to write instead."""
    advice = {}
    for line, text in enumerate(source.split("\n"), 1):
        if use := _USE.match(text):
            fact, meant, in_torch = _MEANT[use[1]]
            advice[line] = f"`tl.{use[1]}` {fact}. For torch's {in_torch}, use `tl.{meant}`."
    return advice
