"""After a failure on a GPU, rerun the case in the interpreter, which can name the line."""

from collections.abc import Sequence

import torch

from grader.judge.answer import Answer
from grader.judge.arguments import Arguments, bind
from grader.judge.host import Host
from grader.judge.reference import Reference
from grader.judge.rejection import Rejection
from grader.judge.runner_session import runner_session
from grader.judge.trials import Trial
from grader.languages import Language
from grader.problems import Problem
from grader.results import Cause, Verdict

_SECONDS = 5


def case_to_rerun(rejection: Rejection, trials: Sequence[Trial]) -> Arguments | None:
    """The failing case, copied off the GPU, if the interpreter could say more about it."""
    trial = next((trial for trial in trials if trial.name == rejection.failure.case), None)
    is_fault = rejection.verdict is Verdict.RUNTIME_ERROR and "CUDA" in rejection.failure.message
    if not (is_fault or rejection.verdict is Verdict.WRONG_ANSWER) or not (trial and trial.fits_interpreter):
        return None

    inputs = {
        name: value.cpu() if isinstance(value, torch.Tensor) else value
        for name, value in trial.first.inputs.items()
    }
    return bind(trial.spec, inputs)


def explained(
    rejection: Rejection,
    host: Host,
    problem: Problem,
    reference: Reference,
    source: str,
    arguments: Arguments,
) -> Rejection:
    """Return the rejection with a better diagnosis if one is found. The verdict stays the GPU's."""
    host = host.without_gpu()
    try:
        with (
            host.arena(arguments.arena_bytes) as arena,
            runner_session(host, problem, arena, _SECONDS) as runner,
        ):
            runner.load(source, Language.TRITON, kernels="skip")
            attempt = runner.call(arguments)
        Answer(problem.spec, reference, arguments).check(attempt.outcome, attempt.overflow_line)
    except Rejection as found:
        diagnosis = found.failure.diagnosis
        if diagnosis is not None and diagnosis.cause in (Cause.OUT_OF_BOUNDS, Cause.OVERFLOW):
            return rejection.amended(
                diagnosis=diagnosis, line=found.failure.line, traceback=found.failure.traceback
            )
    return rejection
