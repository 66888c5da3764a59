"""The outputs that problem.toml states for its examples must be right."""

from collections.abc import Iterator

import torch
from pydantic import JsonValue

from grader.judge.cases.reference import Reference
from grader.judge.cases.trials import Trial, example_trials
from grader.judge.checks.answer import ANY, Answer
from grader.judge.checks.compare import within, zeroed
from grader.problems import Problem
from grader.problems.spec import Example, Tolerance
from grader.problems.toml_faults import line_of
from grader.verify.finding import Finding

# Examples are written with about five digits.
_TOLERANCE = Tolerance(atol=1e-4, rtol=1e-4)


def check_examples(problem: Problem, reference: Reference) -> Iterator[Finding]:
    trials = example_trials(problem.spec, torch.device("cpu"))
    for number, (trial, example) in enumerate(zip(trials, problem.spec.examples, strict=True)):
        line = line_of(problem.spec_source, ("examples", number))
        try:
            _check(reference, trial)
            _compare(reference, trial, example)
        except Exception as error:
            yield Finding("problem.toml", False, f"{trial.name}: {error}", line)
        else:
            yield Finding("problem.toml", True, f"{trial.name} agrees with the reference", line)


def _check(reference: Reference, trial: Trial) -> None:
    """A custom input starts as an example."""
    try:
        if reference.check is not None:
            reference.check(*trial.first.copies())
    except Exception as error:
        raise ValueError(f"check raises {type(error).__name__}: {error}") from None


def _compare(reference: Reference, trial: Trial, example: Example) -> None:
    """Outputs that differ from the reference's may be another right answer, if they have checkers."""
    answer, outputs = Answer(trial.spec, reference, trial.first), {each.name for each in trial.spec.outputs}
    differing = {}
    for name, values in (example.outputs or {}).items():
        if name not in outputs:
            raise ValueError(f"{name} is no output")

        right, stated = answer.expected[name].double(), torch.tensor(_numbers(values), dtype=torch.float64)
        fits = stated.shape == right.shape
        if fits and within(zeroed(stated, answer.free.get(name)), right, _TOLERANCE).all():
            continue
        if not fits or name not in reference.checkers:
            raise ValueError(f"the reference gives {name} = {answer.shown(name)}")
        differing[name] = stated

    if differing:
        answer.check(answer.outcome_of({**answer.expected, **differing}))


def _numbers(values: JsonValue) -> object:
    if isinstance(values, list):
        return [_numbers(value) for value in values]
    if isinstance(values, str):
        return torch.nan if values == ANY else float(values)
    return values
