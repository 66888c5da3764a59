"""Outputs that have more than one right answer are judged by a function of the problem's.

Trust boundary: a checker is the instructor's, and what it reads is the learner's. So it runs on copies on the
host, where a bad index is an exception and cannot end the judge's CUDA context. It is not given an integer
outside the declared range, which could wrap round as an index or exhaust memory as a count, nor a NaN, which
passes a careless comparison. And it passes an output only by returning: any exception refuses it.
"""

import dataclasses
import logging
from collections.abc import Callable, Mapping
from typing import Any

import torch

from grader.authoring import WrongOutputError
from grader.errors import GraderError
from grader.judge.cases.arguments import Arguments
from grader.judge.cases.reference import Reference
from grader.judge.checks.compare import EXACT, Comparison, Objection, zeroed
from grader.problems.sizes import evaluate
from grader.problems.spec import Spec, TensorArgument, Tolerance

_MAX_MESSAGE_CHARACTERS = 1000

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Checkers:
    spec: Spec
    reference: Reference
    arguments: Arguments
    expected: Mapping[str, Any]
    free: Mapping[str, torch.Tensor]
    tolerance: Callable[[TensorArgument, torch.Tensor], Tolerance]

    def judged(self, plain: Mapping[str, Comparison]) -> dict[str, Comparison]:
        """Takes each output's comparison with the reference, and replaces those that have a checker.

        A checker may rely on the outputs before it, so after the first wrong one none is asked.
        """
        checked = [output for output in self.spec.outputs if output.checker]
        checked.sort(key=lambda output: plain[output.name].got.is_floating_point())
        judged = {**plain, **{output.name: self._screened(output, plain[output.name]) for output in checked}}

        got = {name: comparison.got for name, comparison in plain.items()}
        for output in checked:
            if all(comparison.passed for comparison in judged.values()):
                judged[output.name] = self._checked(output, plain[output.name], got)
        return judged

    def _screened(self, output: TensorArgument, plain: Comparison) -> Comparison:
        if plain.got.is_floating_point():
            got, expected = plain.got.float(), plain.expected.float()
            if plain.dtype == "float64":
                got, expected = plain.got, plain.expected

            unfit = torch.zeros_like(got, dtype=torch.bool)
            for is_special in (torch.isnan, torch.isposinf, torch.isneginf):
                if not is_special(expected).any():
                    unfit |= is_special(got)
            message = f"{output.name} holds NaN or infinity."
        else:
            low, high = (evaluate(end, self.arguments.sizes) for end in output.range or ("0", "1"))
            got = plain.got.long()
            # A free element is 0 in both, whatever the range.
            unfit = ((got < low) | (got > high)) & (got != plain.expected)
            message = f"The elements of {output.name} must lie between {low} and {high}."

        if not unfit.any():
            return _passed(plain)
        if output.role == "out" and not (unfit & ~plain.untouched).any():
            message = f"{output.name} has elements that were not written."
        return _refused(plain, message, unfit)

    def _checked(
        self, output: TensorArgument, plain: Comparison, got: Mapping[str, torch.Tensor]
    ) -> Comparison:
        try:
            right = self._call(output, got)
        except WrongOutputError as error:
            return _refused(plain, str(error)[:_MAX_MESSAGE_CHARACTERS], _fitted(error.where, plain.got))
        except Exception as error:
            self._blame_the_problem_if_it_fails_on_its_own_answer(output)
            _log.warning("The checker %s failed on an output", output.checker, exc_info=True)
            message = (
                f"{output.name} is so unlike a right answer that its checker raised {type(error).__name__}."
            )
            return _refused(plain, message, None)

        if right is None:
            return _passed(plain)
        is_verdict = getattr(right, "dtype", None) == torch.bool and plain.dtype != "bool"
        if not isinstance(right, torch.Tensor) or is_verdict or right.shape != plain.got.shape:
            raise GraderError(
                f"The problem's checker {output.checker} must refuse with require(), and return "
                f"either nothing or the values that {output.name} should have."
            )

        right = zeroed(right.to(plain.got.device), self.free.get(output.name))
        return dataclasses.replace(plain, expected=right, tolerance=self.tolerance(output, right))

    def _call(self, output: TensorArgument, got: Mapping[str, torch.Tensor]) -> object:
        slots = self.arguments.slots
        return self.reference.checkers[output.name](
            {
                name: value.to("cpu", getattr(torch, slots[name].dtype), copy=True)
                for name, value in got.items()
            },
            {name: _on_host(value) for name, value in self.expected.items()},
            *map(_on_host, self.arguments.inputs.values()),
        )

    def _blame_the_problem_if_it_fails_on_its_own_answer(self, output: TensorArgument) -> None:
        try:
            self._call(output, {each.name: self.expected[each.name] for each in self.spec.outputs})
        except Exception as error:
            raise GraderError(
                f"The problem's checker {output.checker} fails on the reference's own answer, "
                f"with {type(error).__name__}."
            ) from error


def _on_host(value: object) -> object:
    return value.to("cpu", copy=True) if isinstance(value, torch.Tensor) else value


def _passed(plain: Comparison) -> Comparison:
    return dataclasses.replace(plain, expected=plain.got, tolerance=EXACT)


def _refused(plain: Comparison, message: str, where: torch.Tensor | None) -> Comparison:
    return dataclasses.replace(plain, tolerance=EXACT, objection=Objection(message, where))


def _fitted(where: object, got: torch.Tensor) -> torch.Tensor | None:
    """A mask may cover only the start of each axis, and may lack the last axes, as one flag a row does."""
    if not isinstance(where, torch.Tensor) or not where.any() or where.dim() > got.dim():
        return None
    if (where.dim() == 0 and got.numel() > 1) or any(map(int.__gt__, where.shape, got.shape)):
        return None

    whole = torch.zeros_like(got, dtype=torch.bool)
    whole[tuple(map(slice, where.shape))] = where.to(whole).reshape(
        where.shape + (1,) * (got.dim() - where.dim())
    )
    return whole
