"""A problem that is quick to grade, and ways to alter its solution."""

import shutil
import textwrap
from pathlib import Path

SLUG = "add-one"
PROBLEM_DIR = Path(__file__).parent / "problems"
FOLDER = PROBLEM_DIR / SLUG
CORRECT = (FOLDER / "solutions/accepted/model.py").read_text()
WRONG = (FOLDER / "solutions/wrong_answer/adds_two.py").read_text()


def solve_first_does(code):
    """The correct solution, with `code` at the start of solve."""
    header = "def solve(x, out):\n"
    return CORRECT.replace(header, header + textwrap.indent(textwrap.dedent(code).strip(), "    ") + "\n")


def line_of(text, source):
    return next(number for number, line in enumerate(source.splitlines(), 1) if text in line)


def copy_with_limits(directory, slug, limits):
    folder = shutil.copytree(FOLDER, directory / slug)
    with (folder / "problem.toml").open("a") as spec:
        spec.write(f"\n[limits]\n{limits}\n")


ENDLESS = solve_first_does("while True:\n    pass")
