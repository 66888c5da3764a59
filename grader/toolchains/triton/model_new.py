"""A KernelBench answer's `ModelNew`, made into a `solve` that takes the weights after the inputs."""

import ast
import gc
from collections.abc import Callable
from typing import Any

import torch

from grader.kernelbench.answer import AnswerModel
from grader.kernelbench.substitution import Substitution
from grader.problems.spec import KernelBench
from grader.toolchains.protocol import SubmissionError
from grader.toolchains.triton.launcher import Launcher
from grader.toolchains.triton.submission import compile_source, run_module


def load_model(source: str, task: KernelBench, launcher: Launcher) -> Callable[..., object]:
    code = compile_source(source)
    _refuse_extensions(source)

    model_class = run_module(code).get("ModelNew")
    if not (isinstance(model_class, type) and issubclass(model_class, torch.nn.Module)):
        raise SubmissionError("There is no class named ModelNew. Define it as a subclass of torch.nn.Module.")

    def build() -> torch.nn.Module:
        with torch.device("cuda"):
            model: torch.nn.Module = model_class(*ast.literal_eval(task.init))
            return model.cuda()

    launcher.trace = substitution = Substitution()
    answer = AnswerModel(build, substitution)

    def solve(*values: Any) -> object:
        # A cycle, in the answer or in the last call's recorder, would keep all of that call's memory.
        gc.collect()

        count = len(values) - len(task.weights)
        return answer(values[:count], dict(zip(task.weights, values[count:], strict=True)))

    return solve


def _refuse_extensions(source: str) -> None:
    """Many an answer imports `load_inline` and never calls it."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(func=ast.Name(id="load_inline") | ast.Attribute(attr="load_inline")):
                raise SubmissionError(
                    "load_inline is not supported. Write ModelNew's kernels in Triton.", node.lineno
                )
