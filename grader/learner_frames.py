"""Find the learner's own lines among the frames of torch, Triton and the grader."""

import sys
import traceback
from types import FrameType

from grader.protocol import SOURCE_NAME

_MAX_FRAMES = 12


def current_line() -> int | None:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_filename != SOURCE_NAME:
        frame = frame.f_back
    return frame.f_lineno if frame else None


def frames_of(error: BaseException) -> list[traceback.FrameSummary]:
    """The innermost frames of the learner's code that `error` passed through."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == SOURCE_NAME]
    return frames[-_MAX_FRAMES:]
