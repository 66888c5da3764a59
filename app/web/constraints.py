"""What the web process needs of a problem's Python: its `check` of a custom input, and its examples' outputs.

Those need torch, which the web process never loads. So a child process runs them, from the first request
until none has come for a while. Should that fail, an input is left for the worker to check, and an example is
shown without the outputs that problem.toml leaves out.
"""

import json
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import structlog
from pydantic import JsonValue

import grader
from grader.problems import Problem
from grader.problems.custom_inputs import InputError, parse_inputs
from grader.problems.spec import Example

_SECONDS = 20

log = structlog.get_logger()


def allowed_inputs(problem: Problem, values: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    """Raises `InputError`."""
    inputs = parse_inputs(problem.spec, values)
    if any("check" in source for source in (problem.reference_source, *problem.helpers.values())):
        with suppress(_NoReplyError):
            if refusal := _checker.ask("refusal", problem, inputs):
                raise InputError(refusal["argument"], refusal["message"])
    return inputs


def examples_of(problem: Problem) -> tuple[Example, ...]:
    """With the outputs that the reference supplies."""
    examples, names = problem.spec.examples, {output.name for output in problem.spec.outputs}
    if problem.version not in _supplied and any(names - set(each.outputs or {}) for each in examples):
        with suppress(_NoReplyError):
            _supplied[problem.version] = _checker.ask("example outputs", problem)

    supplied = _supplied.get(problem.version) or [{}] * len(examples)
    return tuple(
        example.model_copy(update={"outputs": outputs | (example.outputs or {})})
        for example, outputs in zip(examples, supplied, strict=True)
    )


class _NoReplyError(Exception):
    pass


class _Checker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def ask(self, task: str, problem: Problem, *arguments: JsonValue) -> Any:
        if not self._lock.acquire(timeout=_SECONDS):
            raise _NoReplyError

        try:
            connection = self._connection()
            request = [task, str(problem.folder), problem.version, *arguments]
            connection.sendall(json.dumps(request).encode() + b"\n")
            with connection.makefile("rb") as replies:
                return json.loads(replies.readline())
        except (OSError, ValueError) as error:
            log.warning(
                "a problem's Python gave no reply", task=task, problem=problem.slug, error=repr(error)
            )
            self._stop()
            raise _NoReplyError from None
        finally:
            self._lock.release()

    def _connection(self) -> socket.socket:
        if self._child is None or self._child[0].poll() is not None:
            self._stop()
            ours, theirs = socket.socketpair()
            ours.settimeout(_SECONDS)
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-m", "grader.judge.input_checker"],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    cwd=Path(grader.__file__).parents[1],
                    start_new_session=True,
                )
            self._child = process, ours
        return self._child[1]

    def _stop(self) -> None:
        if self._child is not None:
            (process, connection), self._child = self._child, None
            connection.close()
            process.kill()
            process.wait()


_checker = _Checker()
_supplied: dict[str, list[dict[str, JsonValue]] | None] = {}
"""By the problem's version. None if its reference fails."""
