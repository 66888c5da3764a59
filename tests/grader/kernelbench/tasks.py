"""Small tasks in KernelBench's format, and answers to them."""

from grader.kernelbench.importer import Options, import_task

TASK = """import torch
import torch.nn as nn

class Model(nn.Module):
    def __init__(self, width):
        super(Model, self).__init__()
        {layers}

    def forward(self, x):
        return {result}

batch_size = {batch}
width = {width}

def get_inputs():
    return [torch.rand(batch_size, width)]

def get_init_inputs():
    return [width]"""

LAYERS = "self.linear = nn.Linear(width, 24); self.norm = nn.BatchNorm1d(24)"
LAYERED = {"layers": LAYERS, "result": "torch.relu(self.norm(self.linear(x)))"}

ANSWER = """import torch
import torch.nn as nn
import triton
import triton.language as tl
from torch.utils.cpp_extension import load_inline

@triton.jit
def clip(x, y, n, LOW: tl.constexpr):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(y + at, tl.maximum(tl.load(x + at, at < n), LOW), at < n)

def relu(x, low=0.0):
    assert x.is_cuda
    y = torch.empty_like(x)
    clip[(triton.cdiv(x.numel(), 256),)](x, y, x.numel(), low)
    return y

class ModelNew(nn.Module):
    def __init__(self, width):
        super().__init__()
        {layers}

    def forward(self, x):
        {body}
"""


def write_task(root, name="1_ReLU", layers="pass", result="torch.relu(x)", batch=8, width=16):
    path = root / f"KernelBench/level1/{name}.py"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(TASK.format(layers=layers, result=result, batch=batch, width=width))
    (root / "LICENSE").write_text("The licence.\n")
    return path


def imported(root, require="kernel", second_batch=False, tf32=False, **task):
    return import_task(write_task(root, **task), root, Options(require, second_batch, tf32))


def answer(body, layers="pass"):
    return ANSWER.format(body=body, layers=layers)
