"""Chooses the cases whose counters and picture a result shows, and keeps those.

Both come from the checked replay that each small case has anyway.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from grader.counters import Counters
from grader.judge.analyses.waste import with_findings
from grader.judge.cases.trials import Trial
from grader.messages import Observed
from grader.picture import Picture

# Of a tensor that can still be drawn element by element.
_LEGIBLE_ELEMENTS = 20_000

# Compilers make wide accesses only of sizes that are multiples of this, as a benchmark's are.
_ROUND_SIZE = 16

# A case is one of the larger if the largest has at most so many times its elements.
_LARGER = 8


@dataclass
class Exhibit:
    """What is wanted of one replay, and then what came of it."""

    case: str = ""
    is_bounded: bool = False
    """The rules on counts hold for it. On a tiny case they would say more of its edges than of the kernel."""

    is_counted: bool = False
    is_drawn: bool = False
    counters: Counters | None = None
    picture: Picture | None = None

    def keep(self, observed: Observed) -> None:
        if self.is_counted and observed.counters:
            self.counters = with_findings(observed.counters, self.case)
        if self.is_drawn and observed.picture:
            self.picture = observed.picture.model_copy(update={"case": self.case})


class Exhibits:
    def __init__(self, trials: Sequence[Trial] = (), are_shown: bool = True) -> None:
        small = [trial for trial in trials if trial.is_small]
        hidden = [trial for trial in small if not trial.is_visible]
        largest = max((trial.first.elements for trial in hidden), default=0)
        self._larger = [trial for trial in hidden if _LARGER * trial.first.elements >= largest]

        counted, drawn = _most_typical(self._larger), _most_legible(small)
        self._exhibits = {
            trial: Exhibit(trial.name, trial in self._larger, trial is counted, trial is drawn)
            for trial in (counted, drawn)
            if trial and are_shown
        }

    def of(self, trial: Trial, configuration: str | None) -> Exhibit:
        """Autotune's further configurations show nothing."""
        if configuration is None and trial in self._exhibits:
            return self._exhibits[trial]
        return Exhibit(trial.name, is_bounded=trial in self._larger)

    @property
    def counters(self) -> Counters | None:
        return next((each.counters for each in self._exhibits.values() if each.counters), None)

    @property
    def picture(self) -> Picture | None:
        return next((each.picture for each in self._exhibits.values() if each.picture), None)


def _most_typical(trials: Sequence[Trial]) -> Trial | None:
    """The cheapest with round shapes and no axis of 1."""

    def likeness(trial: Trial) -> tuple[int, int, int]:
        shapes = [slot.shape for slot in trial.first.slots.values() if slot.shape]
        round_rows = sum(shape[-1] % _ROUND_SIZE == 0 for shape in shapes)
        return round_rows, -sum(shape.count(1) for shape in shapes), -trial.first.elements

    return max(trials, key=likeness, default=None)


def _most_legible(trials: Sequence[Trial]) -> Trial | None:
    """That with the largest outputs, which tend to have the most programs."""

    def merit(trial: Trial) -> tuple[bool, int]:
        sizes = {name: math.prod(slot.shape) for name, slot in trial.first.slots.items()}
        if max(sizes.values()) > _LEGIBLE_ELEMENTS:
            return False, -trial.first.elements
        return True, trial.first.elements + sum(sizes[output.name] for output in trial.spec.outputs)

    return max(trials, key=merit, default=None)
