"""Runs problems' Python for the web process. It ends when that does, or when it has long been idle.

Standard input is a socket. A request is a line of JSON, and so is its reply, which is null if the task fails.
"""

import contextlib
import json
import logging
import socket
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from pydantic import JsonValue

from grader.judge.cases.custom import checked_inputs
from grader.judge.cases.reference import load_reference
from grader.judge.cases.trials import example_trials
from grader.judge.checks.answer import Answer
from grader.problems import Problem, load_problem
from grader.problems.custom_inputs import InputError

_IDLE_SECONDS = 1800

_log = logging.getLogger(__name__)


def _refusal(problem: Problem, inputs: dict[str, JsonValue]) -> JsonValue:
    try:
        checked_inputs(problem.spec, load_reference(problem), inputs)
    except InputError as error:
        return {"argument": error.argument, "message": str(error)}
    return None


def _example_outputs(problem: Problem) -> JsonValue:
    spec, reference = problem.spec, load_reference(problem)
    answers = (Answer(spec, reference, trial.first) for trial in example_trials(spec, torch.device("cpu")))
    return [{output.name: answer.shown(output.name) for output in spec.outputs} for answer in answers]


_TASKS: dict[str, Callable[..., JsonValue]] = {"refusal": _refusal, "example outputs": _example_outputs}


def _reply(task: str, folder: str, version: str, *arguments: JsonValue) -> JsonValue:
    try:
        problem = load_problem(Path(folder))
        if problem.version == version:
            return _TASKS[task](problem, *arguments)
    except Exception:
        _log.exception("The %s of %s could not be found", task, folder)
    return None


def main() -> None:
    torch.set_num_threads(1)
    with socket.socket(fileno=sys.stdin.fileno()) as connection, contextlib.suppress(OSError):
        connection.settimeout(_IDLE_SECONDS)
        for request in connection.makefile("rb"):
            connection.sendall(json.dumps(_reply(*json.loads(request))).encode() + b"\n")


if __name__ == "__main__":
    main()
