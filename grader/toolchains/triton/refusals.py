"""Say in the learner's terms what Triton's compiler refused."""

import ast
import contextlib
import traceback
from typing import Any

from triton.compiler.errors import CompilationError
from triton.runtime.errors import OutOfResources

from grader.toolchains.protocol import SubmissionError
from grader.toolchains.python_frames import frames_of
from grader.toolchains.triton.fp8_types import doubtful_types
from grader.toolchains.triton.missing_names import explain_missing_name

_LEAVING_A_LOOP = "Put the test into the loop's condition, or the rest of its body under an `if`."
_UNSUPPORTED: dict[type[ast.AST], str] = {
    ast.Break: f"A kernel cannot use `break`. {_LEAVING_A_LOOP}",
    ast.Continue: "A kernel cannot use `continue`. Put the rest of the loop's body under an `if`.",
    ast.Raise: "A kernel cannot use `raise`. Use `tl.static_assert` or `tl.device_assert`.",
    ast.Try: "A kernel cannot use `try`.",
    ast.Lambda: "A kernel cannot use `lambda`. Define a function with `@triton.jit`.",
    ast.Dict: "A kernel cannot use a dictionary. Look the value up in the launcher, and pass it in.",
}
_CONSTANT_WHILE = (
    "Triton cannot compile a `while` whose condition is a constant, such as `while True`. A kernel has no "
    "`break` either, so make the condition a value that the loop changes, as in `while i < n`."
)

# All that Triton says if its own IR does not verify, as after a conversion that it lacks.
_INVALID_IR = "error encountered during parsing"


def compile_refusal(error: BaseException, source: str) -> SubmissionError | None:
    """Return None unless `error` came from the compiler."""
    refusal, doubts = _refusal(error, source), doubtful_types(source)
    if refusal and doubts and (refusal.line in doubts or str(refusal) == _INVALID_IR):
        line = refusal.line if refusal.line in doubts else min(doubts)
        message = f"{doubts[line]} Triton says: {refusal}" if refusal.line == line else doubts[line]
        return SubmissionError(message, line, refusal.compiler_output)
    return refusal


def _refusal(error: BaseException, source: str) -> SubmissionError | None:
    launch_line, listing = frames_of(error)
    if not isinstance(error, CompilationError):
        compiling = any(frame.name == "_do_compile" for frame in traceback.extract_tb(error.__traceback__))
        is_refusal = (compiling and not isinstance(error, MemoryError)) or isinstance(error, OutOfResources)
        return SubmissionError(str(error), launch_line, listing) if is_refusal else None

    # Each call between kernels adds an error to the chain. The last says why, and the last that lies in the
    # learner's source says where.
    message, line = "", None
    link: BaseException | None = error
    while link is not None:
        if isinstance(link, CompilationError):
            message, line = _reworded(link) or message, _line_in(source, link) or line
        else:
            message = f"{type(link).__name__}: {link}".removesuffix(": ")
        link = link.__cause__

    message = explain_missing_name(message) or message or "Triton cannot compile this."
    return SubmissionError(message, line or launch_line, listing)


def _reworded(error: Any) -> str | None:
    """Where Triton speaks of its own insides, this speaks of the source."""
    message: str = error.error_message or ""
    if isinstance(error.node, ast.While) and "has no attribute 'handle'" in message.replace("\\", ""):
        return _CONSTANT_WHILE
    if message.startswith("unsupported AST node"):
        return _UNSUPPORTED.get(type(error.node), message)

    # It gives another exception as its repr.
    with contextlib.suppress(SyntaxError, ValueError):
        match ast.parse(message, mode="eval").body:
            case ast.Call(func=ast.Name(id=kind), args=[ast.Constant(value=str(text))]):
                return f"{kind}: {text}"
    return message


def _line_in(source: str, error: Any) -> int | None:
    """The error holds the text of its function, and a line within that."""
    function = [line.strip() for line in (error.src or "").rstrip().split("\n")]
    lines = [line.strip() for line in source.split("\n")]
    for start in reversed(range(len(lines))):
        if error.src and lines[start : start + len(function)] == function:
            return start + int(getattr(error.node, "lineno", 1))
    return None
