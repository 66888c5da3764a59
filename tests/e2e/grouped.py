"""add-one with its cases in groups."""

import shutil

from tests.e2e import add_one

SLUG = "add-one-in-groups"
WEIGHTS = '\n[groups]\n"one block" = 1\nragged = 5\n"whole blocks" = 2\n'
CASES = """
CASES = {
    "one block": [Case("N=100", normal, N=100)],
    "ragged": [Case("N=300", normal, N=300), Case("N=100001", normal, N=100_001, cpu=False)],
    "whole blocks": [Case("N=512", normal, N=512), Case("N=65536", normal, N=65536, cpu=False)],
}
BENCHMARK = Case("N=1024", normal, N=1024)
"""
GRID_ROUNDED_DOWN = add_one.CORRECT.replace("triton.cdiv(len(x), 128)", "max(1, len(x) // 128)")
"""Earns three eighths."""


def write(directory, weights=WEIGHTS, cases=CASES):
    folder = shutil.copytree(add_one.FOLDER, directory / SLUG)
    for name, text in {"problem.toml": weights, "reference.py": cases}.items():
        with (folder / name).open("a") as file:
            file.write(text)
    return folder
