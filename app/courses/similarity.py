"""Pairs of learners whose code is alike, for a person to judge.

`app.courses.fingerprints` finds them, in a child process. It needs NumPy, which the web process never loads,
and a source that is slow to tokenise can then be stopped.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import Field

from app.courses.errors import CourseError
from app.courses.members import Member
from app.courses.sources import Source
from grader.frozen import Frozen
from grader.languages import Language
from grader.problems import Problem
from grader.source import SourceError, decode_text

_SECONDS = 120

# A report takes a core, so more would only slow each other and the pages.
_turns = threading.Semaphore(2)


class Side(Frozen):
    learner: Member
    submission_id: str
    submitted_at: datetime
    language: Language
    source: str
    share: float = Field(description="Of its own code, the part that the other has too, from 0 to 1.")
    lines: tuple[int, ...] = Field(description="Those that hold the shared code.")


class Report(Frozen):
    problem: str
    compared: int = Field(description="Learners: each one's submission that counts, or else their latest.")
    pairs: tuple[tuple[Side, Side], ...] = Field(description="The most alike first.")


def report(problem: Problem, sources: Sequence[Source]) -> Report:
    def side(place: int, share: float, lines: list[int]) -> Side:
        source = sources[place]
        details = {name: getattr(source, name) for name in ("learner", "submission_id", "submitted_at")}
        return Side(language=source.language, source=source.text, share=share, lines=lines, **details)

    texts = [(source.language.suffix, source.text) for source in sources]
    pairs = _find_pairs(texts, _given(problem)) if len(texts) > 1 else []
    return Report(
        problem=problem.slug,
        compared=len(sources),
        pairs=tuple((side(*first), side(*second)) for first, second in pairs),
    )


def _given(problem: Problem) -> list[tuple[str, str]]:
    """The starters, and the models, which right solutions resemble."""
    texts = [(language.suffix, starter) for language, starter in problem.starters.items()]
    for language in problem.languages:
        with suppress(OSError, SourceError):
            texts.append((language.suffix, decode_text(problem.model_path(language).read_bytes())))
    return texts


def _find_pairs(texts: Sequence[tuple[str, str]], given: Sequence[tuple[str, str]]) -> Any:
    if not _turns.acquire(blocking=False):
        raise CourseError("Two other reports are being made. Try again in a minute.")

    try:
        child = subprocess.run(
            [sys.executable, "-m", "app.courses.fingerprints"],
            input=json.dumps([texts, given]).encode(),
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[2],
            # Fingerprints are Python's hashes, and a report must be the same when it is reloaded.
            env=os.environ | {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"},
            timeout=_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise CourseError(
            f"The report took over {_SECONDS} s. Download the sources, and compare them on another machine."
        ) from None
    finally:
        _turns.release()
    return json.loads(child.stdout)
