"""A problem on one vector `x`, written in a few lines, and a kernel for it."""

from grader.problems import load_problem

REFERENCE = """
import torch
from grader.authoring import *

def make(draw, N):
    return {"x": draw.normal(N)}

def work(*inputs):
    return Work(1, 1, 1)

CASES = [Case(f"N={N}", make, N=N) for N in (100, 300)]
BENCHMARK = Case("timed", make, N=512)
"""


def argument(name="out", dtype="float32", shape='["N"]', more=""):
    return f'{{ name = "{name}", role = "out", shape = {shape}, dtypes = ["{dtype}"]{more} }}'


def write(folder, outputs, reference, tables="", example="", x="", role="in", inputs="", cuda=False):
    (folder := folder / "small").mkdir()
    (folder / "problem.toml").write_text(f"""
format = 1
title = "Small"
difficulty = "easy"
allows_16_bits = true
arguments = [{{ name = "x", role = "{role}", shape = ["N"]{x} }}, {outputs}]
[tolerance]
float32 = {{ atol = 1e-5, rtol = 1e-5 }}
{tables}
[[examples]]
inputs = {{ x = [4, -1]{inputs} }}
{example}
""")
    (folder / "statement.md").write_text("Small.")
    (folder / "starter.py").write_text("def solve(x, out): pass\n")
    if cuda:
        (folder / "starter.cu").write_text('extern "C" void solve() {}\n')
    (folder / "reference.py").write_text(REFERENCE + reference)
    return load_problem(folder)


def solution(value, where="True", solve="def solve(x, out):\n    launch(x, out)\n", at="i"):
    return f"""
import torch
import triton
import triton.language as tl

@triton.jit
def kernel(source, target, n):
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    x = tl.load(source + i, i < n)
    tl.store(target + {at}, {value}, (i < n) & ({where}))

def launch(x, out):
    kernel[(triton.cdiv(len(x), 128),)](x, out, len(x))

{solve}"""
