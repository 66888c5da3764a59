"""Turn an exception in the runner into what the learner should read."""

import difflib
import errno
import traceback
from types import ModuleType

import torch

from grader.devices.protocol import DeviceError
from grader.messages import Failed, Reason, as_text
from grader.recording.recorder import Recorder, RuleError
from grader.toolchains.protocol import ReturnError, SolveError, SubmissionError
from grader.toolchains.python_frames import frames_of

# By the package of the standard library in which the system refuses it.
_NOT_IN_THE_SANDBOX = {
    "multiprocessing": (
        "multiprocessing does not work in the sandbox, which has no semaphores for its pools, queues and "
        "locks. Launch the kernels from solve itself: their grid is what runs in parallel."
    ),
    "socket": "The sandbox has no network.",
    "urllib": "The sandbox has no network.",
}
_OWN_FILES_ONLY = (
    "The submission runs in a sandbox, which has none of your files, and may write only to its own folder."
)
_REFUSALS = (errno.EACCES, errno.ENOENT, errno.EPERM, errno.EROFS)


def describe(error: BaseException, recorder: Recorder | None) -> Failed:
    if isinstance(error, SubmissionError):
        output = as_text(error.compiler_output) or None
        return Failed(reason=Reason.COMPILE, message=as_text(str(error)), line=error.line, traceback=output)
    if isinstance(error, SolveError):
        return Failed(reason=Reason.RUNTIME, message=as_text(str(error)), line=error.line)
    if isinstance(error, ReturnError):
        return Failed(reason=Reason.WRONG_RETURN, message=as_text(str(error)))
    if isinstance(error, RuleError):
        return Failed(reason=Reason.RULE, message=as_text(str(error)), line=error.line, rule=error.rule)

    line, listing = frames_of(error)
    reason, message = _reason_and_message(error)
    is_device_fault = isinstance(error, DeviceError | torch.AcceleratorError)
    return Failed(
        reason=reason,
        message=as_text(message),
        line=error.line or line if isinstance(error, DeviceError) else line,
        traceback=as_text(listing) or None,
        recording=recorder.so_far() if recorder and is_device_fault else None,
    )


def _reason_and_message(error: BaseException) -> tuple[Reason, str]:
    if isinstance(error, DeviceError):
        return error.reason, str(error)
    if _is_out_of_memory(error):
        return Reason.MEMORY, "The submission ran out of memory."
    if isinstance(error, torch.AcceleratorError):
        # torch follows it with advice on debugging torch itself.
        return Reason.DEVICE_FAULT, "The GPU reported " + str(error).partition("\n")[0]

    text = "".join(traceback.format_exception_only(error)).strip()
    if isinstance(error, OSError) and (limit := _sandbox_limit(error)):
        return Reason.RUNTIME, f"{limit}\n{text}"
    if isinstance(error, AttributeError) and isinstance(error.obj, ModuleType) and error.name:
        close = difflib.get_close_matches(error.name, dir(error.obj), n=1, cutoff=0.75)
        text += f". Did you mean {close[0]}?" if close else ""
    return Reason.RUNTIME, text


def _sandbox_limit(error: OSError) -> str | None:
    """The system's own words would send the learner looking for a fault in the code."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package in _NOT_IN_THE_SANDBOX:
            return _NOT_IN_THE_SANDBOX[package]
    return _OWN_FILES_ONLY if error.filename and error.errno in _REFUSALS else None


def _is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM

    # torch's allocator for the CPU has no exception of its own.
    if isinstance(error, RuntimeError) and "can't allocate memory" in str(error):
        return True
    return isinstance(error, MemoryError | torch.OutOfMemoryError)
