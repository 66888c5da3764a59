"""Runs reference.py and its helper modules. Each version of each problem has modules of its own."""

import builtins
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.problems import Problem
from grader.problems.modules import REFERENCE_FILE


def run_reference(problem: Problem) -> ModuleType:
    """Helpers are run from the sources that the version covers, and never found by Python's own search."""
    loaded: dict[str, ModuleType] = {}

    def run(name: str, source: str) -> ModuleType:
        module = loaded[name] = ModuleType(f"{name}_{problem.version}")
        sys.modules[module.__name__] = module
        if problem.helpers:
            vars(module)["__builtins__"] = {**vars(builtins), "__import__": import_module}

        try:
            exec(compile(source, problem.folder / f"{name}.py", "exec", dont_inherit=True), vars(module))
        except BaseException:
            del loaded[name]
            raise
        return module

    def import_module(name: str, *arguments: Any, **keywords: Any) -> ModuleType:
        if name not in problem.helpers:
            return __import__(name, *arguments, **keywords)
        return loaded.get(name) or run(name, problem.helpers[name])

    return run("reference", problem.reference_source)


def place_at_fault(problem: Problem, error: BaseException | None) -> tuple[str, int | None]:
    """The last file of the problem's that `error` passed through, and the line."""
    for frame in reversed(traceback.extract_tb(error.__traceback__ if error else None)):
        if (file := Path(frame.filename)).parent == problem.folder:
            return file.name, frame.lineno
    return REFERENCE_FILE, None
