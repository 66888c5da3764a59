"""Checks of reference.py and the cases. They need no sandbox, and run on the CPU."""

from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

import torch

from grader.judge.cases.arguments import Arguments, bind
from grader.judge.cases.reference import Reference
from grader.judge.cases.trials import Trial, hidden_trials
from grader.judge.checks.answer import Answer
from grader.judge.checks.compare import EXACT, within
from grader.judge.rejection import Rejection
from grader.languages import Language
from grader.problems import Problem
from grader.problems.signatures import beyond_cuda_int
from grader.problems.spec import DType, Spec
from grader.verify.finding import Finding, raised
from grader.verify.guesses import check_guesses, check_zeros_in_groups
from grader.verify.hard_values import check_hard_values

_CPU = torch.device("cpu")
_SEED = "verify"


def check_cases(problem: Problem, reference: Reference) -> Iterator[Finding]:
    try:
        trials = hidden_trials(problem.spec, reference, _SEED, _CPU)
    except Exception as error:
        yield _raised(problem, error, "a case cannot be made")
        return

    yield from _check_tolerances(problem.spec)

    sound, redrawn = [], []
    small = [trial for trial in trials if trial.is_small]
    if not small:
        yield Finding("reference.py", True, "every case needs a GPU, so none is checked here", warning=True)
        return

    for trial in small:
        try:
            sound.append((trial.first, _repeatable_answer(reference, trial)))
            redrawn.append(Answer(problem.spec, reference, trial.redraw(1)))
        except Exception as error:
            yield _raised(problem, error, f"case {trial.name!r}")

    if len(redrawn) == len(small):
        yield Finding("reference.py", True, "the cases fit the signature, and the reference is deterministic")
        yield from _check_views(problem.spec, small)
        if Language.CUDA in problem.languages:
            yield from _check_cuda_integers(small)
        yield from check_guesses(problem.spec, sound, redrawn)
        yield from check_zeros_in_groups(reference, small, [answer for _, answer in sound])
        yield from _check_16_bits(problem.spec, reference, sound)
        yield from check_hard_values(problem, reference, trials)


def _check_tolerances(spec: Spec) -> Iterator[Finding]:
    for dtype in sorted(spec.tolerance.keys() & set(get_args(DType))):
        if "float" not in dtype:
            detail = f"the tolerance for {dtype} has no effect, since integers must be exact. Use a checker"
            yield Finding("problem.toml", True, detail, warning=True)


def _raised(problem: Problem, error: Exception, context: str) -> Finding:
    return raised(problem, error, f"{context}: {type(error).__name__}: {error}")


def _repeatable_answer(reference: Reference, trial: Trial) -> Answer:
    first, again, fresh = trial.first, trial.redraw(0), trial.redraw(1)
    if not _same(first.inputs.values(), again.inputs.values()):
        raise ValueError("one seed gives different inputs, so some randomness does not come from draw")
    if _has_values(first) and first.has_output and _same(first.inputs.values(), fresh.inputs.values()):
        raise ValueError("its values never change, so a stored answer would pass")

    answer = Answer(trial.spec, reference, first)
    if not _same(answer.expected.values(), Answer(trial.spec, reference, again).expected.values()):
        raise ValueError("the reference gives two different answers for one input")

    try:
        if reference.checkers:
            answer.check(answer.outcome_of(answer.expected))
    except Rejection as rejection:
        raise ValueError(f"the reference's own answer is refused: {rejection}") from None
    return answer


def _has_values(arguments: Arguments) -> bool:
    return any(isinstance(value, torch.Tensor) and value.numel() for value in arguments.inputs.values())


def _check_views(spec: Spec, trials: Sequence[Trial]) -> Iterator[Finding]:
    for tensor in (tensor for tensor in spec.tensors if tensor.role != "out"):
        views = [trial.name for trial in trials if _is_view(trial.first.inputs[tensor.name])]
        if views and not tensor.strided:
            strided = "the argument strided = true in problem.toml, or " * (tensor.role == "in")
            detail = (
                f"{tensor.name} is a view in the case {views[0]!r}, and reaches solve as a contiguous copy. "
                f"Give {strided}the case a .clone() that is contiguous"
            )
            yield Finding("reference.py", True, detail, warning=True)
        elif tensor.strided and not views:
            detail = f"{tensor.name} is strided, but it is contiguous in every case that runs without a GPU"
            yield Finding("reference.py", True, detail, warning=True)


def _check_cuda_integers(trials: Sequence[Trial]) -> Iterator[Finding]:
    for trial in trials:
        if name := beyond_cuda_int(trial.first.inputs):
            detail = f"case {trial.name!r}: {name} does not fit a CUDA solve's int. Make it a tensor"
            yield Finding("reference.py", False, detail)


def _is_view(value: object) -> bool:
    return isinstance(value, torch.Tensor) and (not value.is_contiguous() or value.storage_offset() > 0)


def _same(ones: Iterable[object], others: Iterable[object]) -> bool:
    return all(
        within(one, other, EXACT).all()
        for one, other in zip(ones, others, strict=True)
        if isinstance(one, torch.Tensor) and isinstance(other, torch.Tensor)
    )


def _check_16_bits(
    spec: Spec, reference: Reference, cases: Sequence[tuple[Arguments, Answer]]
) -> Iterator[Finding]:
    """The reference stands for the model solution here: it has no error but that of its rounded operands."""
    roles = {tensor.role for tensor in spec.tensors if "float32" in tensor.dtypes}
    if spec.allows_16_bits or not (roles - {"out"} and roles - {"in"}):
        return

    passing = [
        dtype
        for dtype in ("float16", "bfloat16")
        if all(_passes_rounded(spec, reference, *case, getattr(torch, dtype)) for case in cases)
    ]
    if not passing:
        yield Finding("reference.py", True, "float32 inputs that are rounded to 16 bits fail")
        return

    detail = (
        f"float32 inputs that are rounded to {' or '.join(passing)} pass every case that runs without a GPU. "
        "Add a case that they fail, or set allows_16_bits = true in problem.toml"
    )
    yield Finding("reference.py", True, detail, warning=True)


def _passes_rounded(
    spec: Spec, reference: Reference, arguments: Arguments, answer: Answer, dtype: torch.dtype
) -> bool:
    rounded = {
        name: value.to(dtype).float()
        for name, value in arguments.inputs.items()
        if isinstance(value, torch.Tensor) and value.dtype == torch.float32
    }
    try:
        outputs = Answer(spec, reference, bind(spec, {**arguments.inputs, **rounded})).expected
    except (ArithmeticError, LookupError, RuntimeError, ValueError):
        # Rounding has made infinities, which the reference need not take.
        return False
    return answer.admits(answer.outcome_of(outputs))
