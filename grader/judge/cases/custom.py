"""The one case of a run on the learner's own inputs."""

import logging
import re
from collections.abc import Mapping

import torch
from pydantic import JsonValue

from grader.authoring import Inputs, WrongOutputError
from grader.judge.cases.arguments import Arguments, bind, from_lists
from grader.judge.cases.reference import Reference
from grader.judge.cases.trials import Trial
from grader.judge.checks.answer import Answer
from grader.judge.rejection import Rejection
from grader.languages import Language
from grader.problems.custom_inputs import InputError, parse_inputs
from grader.problems.signatures import beyond_cuda_int
from grader.problems.spec import Spec, TensorArgument
from grader.results import Failure, Verdict

_HOST = torch.device("cpu")
_REFUSALS = (ValueError, AssertionError, WrongOutputError)
_MAX_REASON_CHARACTERS = 200

_log = logging.getLogger(__name__)


def custom_trial(
    spec: Spec,
    reference: Reference,
    inputs: Mapping[str, JsonValue],
    language: Language,
    device: torch.device,
) -> Trial:
    """Raise `Rejection` for inputs that the problem does not allow."""
    try:
        # The reference runs outside the sandbox, so the judge does not rely on its caller's checks.
        values = checked_inputs(spec, reference, inputs)
        if language is Language.CUDA and (name := beyond_cuda_int(values)):
            raise InputError(name, f"In CUDA C++, {name} is an int, which has 32 bits.")
        _try_reference(spec, reference, from_lists(spec, values, _HOST))
    except InputError as error:
        message = f"The input, not your code, is outside the problem's constraints. {error}"
        raise Rejection(Verdict.RUNTIME_ERROR, Failure(message=message, argument=error.argument)) from None

    return Trial("Your input", "custom", True, spec, lambda _: from_lists(spec, values, device))


def checked_inputs(spec: Spec, reference: Reference, inputs: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    """Raises `InputError`."""
    values = parse_inputs(spec, inputs)
    try:
        if reference.check is not None:
            reference.check(*from_lists(spec, values, _HOST).values())
    except _REFUSALS as error:
        message = str(error) or "The problem does not take this input."
        raise InputError(argument_named_in(message, spec), message) from None
    return values


def _try_reference(spec: Spec, reference: Reference, inputs: Inputs) -> None:
    """On the host, where a bad index is an exception and cannot end the judge's CUDA context."""
    try:
        Answer(spec, reference, bind(spec, inputs))
    except Exception as error:
        _log.warning("A reference failed on a custom input that no check refuses", exc_info=True)
        reason = str(error).partition("\n")[0][:_MAX_REASON_CHARACTERS] or type(error).__name__
        raise InputError(argument_named_in(reason, spec), f"It has no right answer: {reason}") from None


def is_allowed(reference: Reference, arguments: Arguments) -> bool:
    try:
        if reference.check is not None:
            reference.check(*arguments.on_host().copies())
    except _REFUSALS:
        return False
    return True


def argument_named_in(message: str, spec: Spec) -> str:
    """The first input that the message names: in full, by one of its sizes, or else by a part of its name."""
    words = re.findall(r"\w+", message)
    tensors = [argument for argument in spec.inputs if isinstance(argument, TensorArgument)]
    names = {
        size: tensor.name for tensor in reversed(tensors) for size in tensor.shape if size.isidentifier()
    }
    names |= {argument.name: argument.name for argument in spec.inputs}

    exact = (names[word] for word in words if word in names)
    stems = (word.lower().removesuffix("s") for word in words if len(word) > 3)
    partial = (argument.name for stem in stems for argument in spec.inputs if stem in argument.name.lower())
    return next(exact, None) or next(partial, spec.inputs[0].name)
