"""The right answer to one set of arguments, and the judgement of an outcome against it."""

import dataclasses
import math
from collections.abc import Mapping

import numpy as np
import torch
from pydantic import JsonValue

from grader.authoring import Free, Within
from grader.errors import GraderError
from grader.judge.cases.arguments import Arguments
from grader.judge.cases.reference import Reference
from grader.judge.cases.staging import Outcome, poison
from grader.judge.checks.causes import common_factor, diagnose, has_non_finite
from grader.judge.checks.checkers import Checkers
from grader.judge.checks.compare import Comparison, absolute, same_bits, tolerance_for, zeroed
from grader.judge.rejection import Rejection
from grader.problems.spec import Spec, TensorArgument, Tolerance
from grader.results import Cause, Diagnosis, Failure, ShownOutput, Verdict

# Stands for a free element, on the page and in an example.
ANY = "any"

_MAX_SHOWN_ELEMENTS = 4096


class Answer:
    def __init__(self, spec: Spec, reference: Reference, arguments: Arguments) -> None:
        self._spec = spec
        self._reference = reference
        self._arguments = arguments
        self.expected: dict[str, torch.Tensor] = {}
        self.free: dict[str, torch.Tensor] = {}
        """For an output that has any, the elements in which every value is right. `expected` has 0 there."""

        self._atols: dict[str, float] = {}
        for name, value in reference.compute(*arguments.copies()).items():
            if isinstance(value, Free):
                self.free[name] = value.where.to(value.values.device, torch.bool).expand(value.values.shape)
                self.expected[name] = zeroed(value.values, self.free[name])
            elif isinstance(value, Within):
                self.expected[name], self._atols[name] = value.values, float(value.atol)
            else:
                self.expected[name] = value

        for output in spec.outputs:
            shape = arguments.slots[output.name].shape
            if getattr(self.expected.get(output.name), "shape", None) != shape:
                raise GraderError(
                    f"The problem's reference must return {output.name} with the shape {list(shape)}."
                )
            if output.name in self._atols and "float" not in arguments.slots[output.name].dtype:
                raise GraderError(f"The problem's {output.name} holds integers, which Within cannot loosen.")

    def tolerance(self, output: TensorArgument, right: torch.Tensor) -> Tolerance:
        """In the output's own units, if `right` is what it should hold."""
        stated = tolerance_for(self._spec, output, self._arguments.slots[output.name].dtype)
        tolerance = absolute(stated, right, self.free.get(output.name))
        return tolerance.model_copy(update={"atol": max(tolerance.atol, self._atols.get(output.name, 0))})

    def check(self, outcome: Outcome) -> float:
        """Return the share of the tolerance that was used, or raise `Rejection`."""
        comparisons = self.compare(outcome)
        wrong = next((comparison for comparison in comparisons if not comparison.passed), None)
        if wrong is None and outcome.damage is None:
            return max(comparison.tolerance_used() for comparison in comparisons)

        if wrong is None:
            failure = Failure(message="Memory outside the outputs was changed.", diagnosis=outcome.damage)
            raise Rejection(Verdict.WRONG_ANSWER, failure)

        if wrong.objection is not None and wrong.objection.where is None:
            failure = Failure(message=wrong.objection.message + self._views(), diagnosis=outcome.damage)
            raise Rejection(Verdict.WRONG_ANSWER, failure)

        mismatch = wrong.mismatch()
        diagnosis = outcome.damage or diagnose(wrong)
        verb = "is" if mismatch.wrong == 1 else "are"
        count = f"{mismatch.wrong} of {mismatch.total} elements of {wrong.name} {verb} wrong."
        failure = Failure(
            message=(wrong.objection.message if wrong.objection else count) + self._views(),
            mismatch=mismatch,
            diagnosis=diagnosis,
        )
        factor = common_factor(wrong) if diagnosis and diagnosis.cause is Cause.CONSTANT_FACTOR else None
        raise Rejection(Verdict.WRONG_ANSWER, failure, has_non_finite=has_non_finite(wrong), factor=factor)

    def check_written(self, outcome: Outcome) -> None:
        """Of a right outcome. The poison is a NaN that no arithmetic makes, so it stands for no right one."""
        inputs = [value for value in self._arguments.inputs.values() if isinstance(value, torch.Tensor)]
        for name, got in self.without_free(outcome).outputs.items():
            if not (got.is_floating_point() and got.itemsize > 1):
                continue

            bits = poison(got.new_empty(1))[0]
            copyable = (same_bits(value, bits).any() for value in inputs if value.dtype == got.dtype)
            if same_bits(got, bits).any() and not any(copyable):
                explanation = "Where NaN is right, it must be stored too. Check the store's mask."
                diagnosis = Diagnosis(cause=Cause.NEVER_WRITTEN, explanation=explanation)
                failure = Failure(message=f"{name} has elements that were not written.", diagnosis=diagnosis)
                raise Rejection(Verdict.WRONG_ANSWER, failure)

    def admits(self, outcome: Outcome) -> bool:
        return outcome.damage is None and all(comparison.passed for comparison in self.compare(outcome))

    def outcome_of(self, values: Mapping[str, torch.Tensor]) -> Outcome:
        """That of a solution which stores these values."""
        dtypes = {each.name: self._arguments.slots[each.name].dtype for each in self._spec.outputs}
        outputs = {
            name: values[name].to(getattr(torch, dtype)).contiguous() for name, dtype in dtypes.items()
        }
        return Outcome(outputs, damage=None)

    def without_free(self, outcome: Outcome) -> Outcome:
        """With 0 in each free element."""
        outputs = {name: zeroed(got, self.free.get(name)) for name, got in outcome.outputs.items()}
        return dataclasses.replace(outcome, outputs=outputs)

    def shown(self, name: str) -> JsonValue:
        """The right output, as nested lists."""
        dtype, expected = self._arguments.slots[name].dtype, self.expected[name]
        values = expected.double() if "float" in dtype else expected.long()
        free = self.free.get(name, torch.zeros_like(values))
        return _as_json(values.tolist(), free.tolist(), dtype == "float64", ANY)

    def show(self, outcome: Outcome) -> tuple[ShownOutput, ...]:
        shown = []
        for output, comparison in zip(self._spec.outputs, self.compare(outcome), strict=True):
            name, got = output.name, outcome.outputs[output.name]
            if got.numel() <= _MAX_SHOWN_ELEMENTS:
                # An element that is right may hold the poison's bits by chance.
                may_be_poison = (
                    comparison.wrong
                    | self.free.get(name, False)
                    | (output.checker is not None and got.itemsize > 1)
                )
                unwritten = same_bits(got, self._initial(name, got)) & may_be_poison & (output.role == "out")
                shown.append(
                    ShownOutput(
                        argument=name,
                        got=_as_json(got.tolist(), unwritten.tolist(), got.dtype == torch.float64),
                        expected=self.shown(name),
                        by_checker=output.checker is not None,
                    )
                )
        return tuple(shown)

    def compare(self, outcome: Outcome) -> list[Comparison]:
        """One for each output, in the signature's order."""
        plain, outputs = {}, self.without_free(outcome).outputs
        for output in self._spec.outputs:
            name, dtype = output.name, self._arguments.slots[output.name].dtype
            tolerance = self.tolerance(output, self.expected[name])
            initial = zeroed(self._initial(name, outputs[name]), self.free.get(name))
            plain[name] = Comparison(name, outputs[name], self.expected[name], tolerance, initial, dtype)

        checkers = Checkers(
            self._spec, self._reference, self._arguments, self.expected, self.free, self.tolerance
        )
        return list(checkers.judged(plain).values())

    def _initial(self, name: str, got: torch.Tensor) -> torch.Tensor:
        initial = self._arguments.inputs.get(name)
        return initial if isinstance(initial, torch.Tensor) else poison(got.new_empty(got.shape))

    def _views(self) -> str:
        """The likeliest cause of a wrong answer in a case that has any."""
        views: dict[tuple[int, ...], list[str]] = {}
        for name, slot in self._arguments.slots.items():
            if (
                slot.strides
                and not torch.empty_strided(slot.shape, slot.strides, device="meta").is_contiguous()
            ):
                views.setdefault(slot.strides, []).append(name)

        strides = " and ".join(f"{each} in {', '.join(names)}" for each, names in views.items())
        return f" Not every input is contiguous here. The strides are {strides}." if views else ""


def as_json(tensor: torch.Tensor) -> JsonValue:
    """Nested lists that read back as the same tensor."""
    nothing_unwritten = torch.zeros(tensor.shape, dtype=torch.bool).tolist()
    return _as_json(tensor.tolist(), nothing_unwritten, tensor.dtype == torch.float64)


def _as_json(value: JsonValue, flags: JsonValue, is_double: bool, flagged: str | None = None) -> JsonValue:
    if isinstance(value, list) and isinstance(flags, list):
        return [_as_json(item, flag, is_double, flagged) for item, flag in zip(value, flags, strict=True)]
    if flags:
        return flagged
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, float) and not is_double and abs(value) <= torch.finfo(torch.float32).max:
        # The fewest digits that tell one float32 from its neighbours.
        return float(str(np.float32(value)))
    return value
