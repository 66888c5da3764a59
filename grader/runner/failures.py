"""Turn an exception into what the learner should read."""

import errno
import traceback

import torch

from grader import triton_bridge
from grader.learner_frames import frames_of
from grader.protocol import Failed, as_text


class SubmissionError(Exception):
    """The source is not a program with a `solve`."""

    def __init__(self, message: str, line: int | None = None, compiler_output: str = "") -> None:
        super().__init__(message)
        self.line = line or None
        self.compiler_output = compiler_output


class SolveError(Exception):
    """A failure in compiled code, which has no Python frames to tell its line."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class RuleError(Exception):
    def __init__(self, rule: str, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.rule = rule
        self.line = line


def describe(error: BaseException, source: str) -> Failed:
    if isinstance(error, SubmissionError):
        output = as_text(error.compiler_output) or None
        return Failed(reason="compile", message=as_text(str(error)), line=error.line, traceback=output)
    if isinstance(error, SolveError):
        return Failed(reason="runtime", message=as_text(str(error)), line=error.line)
    if isinstance(error, RuleError):
        return Failed(reason="rule", message=as_text(str(error)), line=error.line, rule=error.rule)

    frames = frames_of(error)
    line = frames[-1].lineno if frames else None
    listing = "".join(
        f"line {frame.lineno}, in {frame.name}\n    {(frame.line or '')[:200]}\n" for frame in frames
    )
    failed = Failed(reason="runtime", message=_headline(error), line=line, traceback=as_text(listing) or None)

    if isinstance(error, triton_bridge.OutOfBoundsError):
        reason = "out_of_bounds" if error.is_near else "wild_access"
        return failed.model_copy(update={"reason": reason, "message": as_text(str(error))})
    if isinstance(error, triton_bridge.UnsupportedError):
        return failed.model_copy(update={"reason": "unsupported", "message": as_text(str(error))})
    if _is_out_of_memory(error):
        return failed.model_copy(update={"reason": "memory", "message": "The submission ran out of memory."})
    if refusal := triton_bridge.compile_refusal(error, source):
        update = {"reason": "compile", "message": as_text(refusal.message), "line": refusal.line or line}
        return failed.model_copy(update=update)
    return failed


def _headline(error: BaseException) -> str:
    text = "".join(traceback.format_exception_only(error)).strip()

    # torch follows a CUDA error with advice on debugging torch itself.
    if "CUDA error" in text:
        text = "The GPU reported " + text[text.index("CUDA error") :].partition("\n")[0]
    return as_text(text)


def _is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM
    if isinstance(error, RuntimeError) and "can't allocate memory" in str(error):
        return True
    return isinstance(error, MemoryError | torch.OutOfMemoryError)
