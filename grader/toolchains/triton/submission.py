"""Turn the submitted text into a `solve` that can be called."""

import inspect
import linecache
import sys
import types
from collections.abc import Callable, Sequence
from pathlib import Path

from grader.toolchains.protocol import SubmissionError
from grader.toolchains.python_frames import SOURCE_NAME


def load_solve(source: str, parameters: Sequence[str]) -> Callable[..., object]:
    solve = run_module(compile_source(source)).get("solve")
    _check_signature(solve, parameters)
    assert callable(solve)
    return solve


def compile_source(source: str) -> types.CodeType:
    try:
        code = compile(source, SOURCE_NAME, "exec", dont_inherit=True)
    except SyntaxError as error:
        raise SubmissionError(f"{type(error).__name__}: {error.msg}", error.lineno) from None
    except (RecursionError, MemoryError):
        raise SubmissionError("The source is nested too deeply to compile.") from None

    # Triton reads a kernel's text through linecache. This entry keeps a coding line from being applied twice.
    Path(SOURCE_NAME).write_text(source)
    linecache.cache[SOURCE_NAME] = (
        len(source),
        None,
        [f"{line}\n" for line in source.split("\n")],
        SOURCE_NAME,
    )
    return code


def run_module(code: types.CodeType) -> dict[str, object]:
    module = sys.modules["solution"] = types.ModuleType("solution")
    module.__file__ = SOURCE_NAME
    exec(code, vars(module))
    return vars(module)


def _check_signature(solve: object, parameters: Sequence[str]) -> None:
    wanted = f"solve({', '.join(parameters)})"
    if not callable(solve):
        raise SubmissionError(f"There is no function named solve. Define {wanted}.")
    if hasattr(solve, "arg_names"):
        raise SubmissionError(
            f"solve is a Triton kernel. {wanted} must be a plain function that launches one."
        )

    line = getattr(getattr(inspect.unwrap(solve), "__code__", None), "co_firstlineno", None)
    signature = inspect.signature(solve)
    found = list(signature.parameters)
    advice = f"It must be {wanted}. You may rename the parameters."
    try:
        signature.bind(*parameters)
    except TypeError:
        raise SubmissionError(
            f"The signature solve({', '.join(found)}) has changed. {advice}", line
        ) from None

    if found != list(parameters) and sorted(found) == sorted(parameters):
        raise SubmissionError(f"The parameters of solve are in another order. {advice}", line)
