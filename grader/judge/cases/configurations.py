"""Which further calls of `solve` test the configurations that autotune could choose."""

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from grader.judge.cases.trials import Trial
from grader.messages import Choices
from grader.recording.schema import Recording

MAX_OTHER_CONFIGURATIONS = 7

# Triton compiles a kernel anew for sizes that are multiples of this, and so do tiles fit them.
_ROUND = 16


class Variant(NamedTuple):
    trial: Trial
    choices: Choices
    label: str


def timed_variants(recordings: Mapping[Trial, Recording]) -> list[Variant]:
    """Each benchmark's choice, on every hidden case that took another."""
    timed = {repr(_choices_in(each)): each for trial, each in recordings.items() if trial.kind == "benchmark"}
    return [variant for each in timed.values() for variant in _with_choices_of(each, recordings)]


def _with_choices_of(timed: Recording, recordings: Mapping[Trial, Recording]) -> list[Variant]:
    choices = _choices_in(timed)
    return [
        Variant(trial, choices, _label(timed, choices))
        for trial, recording in recordings.items()
        if trial.kind == "hidden"
        and any(choices.get(name, own) != own for name, own in _choices_in(recording).items())
    ]


def other_variants(recordings: Mapping[Trial, Recording]) -> list[Variant]:
    """The next configurations, each on the most ragged small case, and on the one with the most tiles."""
    trials = [
        trial
        for trial, each in recordings.items()
        if trial.kind == "hidden" and trial.is_small and each.tunings
    ]
    chosen = dict.fromkeys(max(trials, key=key) for key in (_raggedness, _shortest_side)) if trials else {}
    rounds = itertools.zip_longest(*(variants_of(trial, recordings[trial]) for trial in chosen))
    return [variant for variants in rounds for variant in variants if variant]


def variants_of(trial: Trial, recording: Recording) -> Iterator[Variant]:
    count = max((len(tuning.configurations) for tuning in recording.tunings), default=1)
    for step in range(1, min(count, MAX_OTHER_CONFIGURATIONS + 1)):
        choices: Choices = {
            each.kernel: ((each.chosen + step) % len(each.configurations),) for each in recording.tunings
        }
        yield Variant(trial, choices, _label(recording, choices))


def _choices_in(recording: Recording) -> Choices:
    choices: Choices = {}
    for tuning in recording.tunings:
        choices[tuning.kernel] = (*choices.get(tuning.kernel, ()), tuning.chosen)
    return choices


def _label(recording: Recording, choices: Choices) -> str:
    labels = (
        f"{tuning.kernel}({tuning.configurations[number % len(tuning.configurations)]})"
        for tuning in recording.tunings
        for number in choices[tuning.kernel]
    )
    return " and ".join(dict.fromkeys(labels))


def _raggedness(trial: Trial) -> tuple[int, int]:
    sizes = trial.first.sizes.values()
    return sum(size > _ROUND and size % _ROUND != 0 for size in sizes), trial.first.elements


def _shortest_side(trial: Trial) -> tuple[int, int]:
    return min(trial.first.sizes.values(), default=0), trial.first.elements
