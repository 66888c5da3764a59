"""The cases of one submission, in the order in which they run."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import torch

from grader.authoring import Case, Draw, Inputs
from grader.errors import GraderError
from grader.judge.cases.arguments import Arguments, bind, from_lists, rebind
from grader.judge.cases.reference import Reference
from grader.judge.cases.value_kinds import ValueKind
from grader.messages import Scalar, Slot
from grader.problems.spec import Example, Spec

Kind = Literal["example", "custom", "hidden", "benchmark"]


@dataclass(frozen=True, eq=False)
class Trial:
    name: str
    kind: Kind
    is_small: bool
    spec: Spec
    make: Callable[[int], Inputs]
    other_kinds: Sequence[tuple[ValueKind, Callable[[], Inputs | None]]] = ()
    """Each with what draws it at this trial's shape."""

    gpu_memory_mb: int = 0
    """If there is one, the trial must not be drawn on the host, nor on a card with less."""

    @property
    def is_visible(self) -> bool:
        return self.kind in ("example", "custom")

    @cached_property
    def first(self) -> Arguments:
        return bind(self.spec, self.make(0))

    @property
    def is_huge(self) -> bool:
        """It may take much of a card, and cannot be drawn on the host."""
        return bool(self.gpu_memory_mb or self.spec.kernelbench)

    def drop_values(self) -> None:
        """`first` keeps only its shapes."""
        if "first" in vars(self):
            vars(self)["first"] = self.first.moved_to("meta")

    def redraw(self, number: int) -> Arguments:
        """The same shapes, scalars and indices, with values that no sandbox has seen."""
        fresh = rebind(self.spec, self.make(number), self.first)
        if self._departures(fresh):
            raise GraderError(
                f"The case {self.name!r} must take its shapes, strides, scalars and indices from draw.layout."
            )
        return fresh

    def hard_values(self) -> Iterator[tuple[str, Arguments]]:
        """Each other kind's name and values. An inferred one that cannot be drawn is left to `verify`."""
        for kind, make in self.other_kinds:
            try:
                arguments = self.in_same_layout(make())
            except torch.OutOfMemoryError:
                raise
            except Exception as error:
                if kind.is_declared:
                    raise GraderError(f"The problem cannot draw {kind.name} for {self.name!r}.") from error
            else:
                if arguments is not None:
                    yield kind.name, arguments

    def in_same_layout(self, inputs: Inputs | None) -> Arguments | None:
        """Raises ValueError unless this trial's recording can be replayed on them."""
        arguments = None if inputs is None else rebind(self.spec, self._restrided(inputs), self.first)
        if arguments is not None and (names := self._departures(arguments)):
            raise ValueError(
                f"a recording fixes shapes, strides, scalars and indices, and {names[0]} differs"
            )
        return arguments

    def _restrided(self, inputs: Inputs) -> Inputs:
        """A view's values are as hard in this trial's strides, unless those repeat an element."""
        moved = dict(inputs)
        for name, slot in self.first.slots.items():
            value = inputs.get(name)
            if not (slot.strides and all(slot.strides) and isinstance(value, torch.Tensor)):
                continue

            is_in_place = value.stride() == slot.strides and value.storage_offset() == slot.start
            if value.shape == slot.shape and not is_in_place:
                memory = value.new_zeros(slot.size // getattr(torch, slot.dtype).itemsize)
                moved[name] = memory.as_strided(slot.shape, slot.strides, slot.start).copy_(value)
        return moved

    def _departures(self, other: Arguments) -> list[str]:
        return [
            name
            for name, place in other.layout.items()
            if _identity(place) != _identity(self.first.layout[name])
            or (
                isinstance(place, Slot)
                and place.index
                and _differ(other.inputs[name], self.first.inputs[name])
            )
        ]


def _identity(place: Slot | Scalar) -> object:
    """As text, a scalar that is NaN equals itself."""
    return place if isinstance(place, Slot) else repr(place.value)


def _differ(one: object, other: object) -> bool:
    return isinstance(one, torch.Tensor) and isinstance(other, torch.Tensor) and not torch.equal(one, other)


def example_trials(spec: Spec, device: torch.device) -> list[Trial]:
    def trial(number: int, example: Example) -> Trial:
        return Trial(
            f"Example {number}", "example", True, spec, lambda _: from_lists(spec, example.inputs, device)
        )

    return [trial(number, example) for number, example in enumerate(spec.examples, start=1)]


def hidden_trials(spec: Spec, reference: Reference, seed: str, device: torch.device) -> list[Trial]:
    """Smallest first, so that a failure is shown on the smallest case that has it. Benchmarks come last."""
    trials = [case_trial(spec, reference, case, "hidden", seed, device) for case in reference.cases]
    small = sorted((trial for trial in trials if trial.is_small), key=lambda trial: trial.first.elements)
    large = [trial for trial in trials if not trial.is_small]
    if device.type != "cpu":
        large.sort(key=lambda trial: (trial.gpu_memory_mb, trial.gpu_memory_mb or trial.first.elements))
    timed = [case_trial(spec, reference, case, "benchmark", seed, device) for case in reference.benchmarks]
    return [*small, *large, *timed]


def case_trial(
    spec: Spec, reference: Reference, case: Case, kind: Kind, seed: str, device: torch.device
) -> Trial:
    def drawn(make: Callable[[Draw], Any], values: int | str) -> Any:
        layout_seed = _derive(seed, kind, case.name, "layout")
        return make(Draw(layout_seed, _derive(seed, kind, case.name, values), device))

    # Nobody has said that an inferred kind suits every shape, so it is drawn only where a time is at stake.
    is_benchmark = kind == "benchmark"
    other_kinds = [
        (each, partial(drawn, make, f"kind {each.name}"))
        for each in reference.value_kinds
        if (is_benchmark or (each.is_declared and not case.gpu_memory_mb)) and (make := each.at(case))
    ]
    name = f"Benchmark: {case.name}" if is_benchmark else case.name
    is_small, memory_mb = (False, 0) if is_benchmark else (case.cpu, case.gpu_memory_mb)
    return Trial(name, kind, is_small, spec, partial(drawn, case.inputs), other_kinds, memory_mb)


def _derive(*parts: object) -> int:
    # A submission can recover a generator's state from its inputs. Hashing keeps every other one secret.
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8], "little") >> 1
