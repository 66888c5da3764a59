"""Outputs that take no work must not pass a problem's cases."""

from collections.abc import Callable, Iterator, Sequence

import torch

from grader.judge.cases.arguments import Arguments
from grader.judge.cases.reference import Reference
from grader.judge.cases.trials import Trial
from grader.judge.checks.answer import Answer
from grader.problems.spec import Spec
from grader.verify.finding import Finding

Guess = Callable[[Arguments, torch.Tensor], torch.Tensor | None]
"""From the inputs, and a right answer of which it may use only the range."""


def check_guesses(
    spec: Spec, cases: Sequence[tuple[Arguments, Answer]], redrawn: Sequence[Answer]
) -> Iterator[Finding]:
    """A guess stands for one output, while the others are right."""
    copied = {f"a copy of {tensor.name}": tensor.name for tensor in spec.tensors if tensor.role != "out"}
    guesses: dict[str, Guess] = {
        "zeros": lambda _, right: torch.zeros_like(right),
        "a constant": lambda _, right: torch.full_like(right, float(right.min() + right.max()) / 2),
        **{label: _copy_of(name) for label, name in copied.items()},
    }
    passing = [
        (label, output.name)
        for output in spec.outputs
        for label, guess in guesses.items()
        if all(_passes(*case, other, output.name, guess) for case, other in zip(cases, redrawn, strict=True))
    ]

    for label, output in passing:
        detail = f"every case that runs without a GPU accepts {label} for {output}"
        if label in copied and any(_takes_work(arguments, copied[label], output) for arguments, _ in cases):
            detail += ". That is right only if the task is to convert it, or to follow its strides"
            yield Finding("reference.py", True, detail, warning=True)
        else:
            yield Finding("reference.py", False, detail)
    if not passing:
        yield Finding("reference.py", True, "zeros, a constant and a copy of an input all fail")


def check_zeros_in_groups(
    reference: Reference, trials: Sequence[Trial], answers: Sequence[Answer]
) -> Iterator[Finding]:
    by_name = {trial.name: (trial, answer) for trial, answer in zip(trials, answers, strict=True)}
    for group, cases in reference.groups.items():
        if all(_admits_zeros(*by_name[case.name]) for case in cases if case.name in by_name):
            detail = f"without a GPU, a kernel that stores only zeros earns the group {group!r}"
            yield Finding("reference.py", True, detail, warning=True)


def _admits_zeros(trial: Trial, answer: Answer) -> bool:
    zeros = {output.name: torch.zeros_like(answer.expected[output.name]) for output in trial.spec.outputs}
    return answer.admits(answer.outcome_of(zeros))


def _copy_of(name: str) -> Guess:
    def guess(arguments: Arguments, right: torch.Tensor) -> torch.Tensor | None:
        value = arguments.inputs[name]
        assert isinstance(value, torch.Tensor)
        return value.reshape(right.shape) if value.numel() == right.numel() else None

    return guess


def _takes_work(arguments: Arguments, source: str, output: str) -> bool:
    """Whether copying the one to the other is more than copying bytes."""
    value, slots = arguments.inputs[source], arguments.slots
    assert isinstance(value, torch.Tensor)
    return slots[source].dtype != slots[output].dtype or bool(
        slots[source].strides and not value.is_contiguous()
    )


def _passes(arguments: Arguments, answer: Answer, redrawn: Answer, name: str, guess: Guess) -> bool:
    # The range of one element is the answer itself, so that is guessed from other values of the case.
    right = (redrawn if answer.expected[name].numel() == 1 else answer).expected[name].double()
    guessed = guess(arguments, right) if right.numel() else right
    if guessed is None:
        return False

    return answer.admits(answer.outcome_of({**answer.expected, name: guessed}))
