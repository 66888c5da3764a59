"""Which cases a grading runs, and how much of the device they take."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import torch
from pydantic import JsonValue

from grader.judge.cases.custom import custom_trial
from grader.judge.cases.tiles import TiledBenchmark, tiled_benchmark
from grader.judge.cases.trials import Trial, case_trial, example_trials, hidden_trials
from grader.judge.machine import HELPER_MEMORY_MB, Machine
from grader.judge.submission import Submission
from grader.messages import MAX_SHIFT_BYTES
from grader.problems.spec import Limits
from grader.results import Mode


def trials(
    machine: Machine, submission: Submission, mode: Mode, seed: str, inputs: Mapping[str, JsonValue] | None
) -> list[Trial]:
    spec, reference, device = submission.problem.spec, submission.reference, machine.device
    if inputs is not None:
        return [custom_trial(spec, reference, inputs, submission.language, device.torch_device)]
    if submission.cases is not None:
        return hidden_trials(spec, reference.only(submission.cases), seed, device.torch_device)
    if mode is Mode.RUN and not spec.examples:
        return hidden_trials(spec, reference, seed, device.torch_device)[:1]

    hidden = hidden_trials(spec, reference, seed, device.torch_device) if mode is not Mode.RUN else []
    return [*example_trials(spec, device.torch_device), *hidden]


def before_the_turn(machine: Machine, submission: Submission, mode: Mode, seed: str) -> list[Trial]:
    """Those for which scouts compile first, since no clock can run during another's turn."""
    spec = submission.problem.spec
    if machine.device.timer is None or mode is Mode.RUN:
        return []
    if spec.kernelbench:
        return _outlines(submission, seed) if may_tune(submission, mode) else []
    if machine.gradings == 1 or not spec.examples:
        return []
    return [trial for trial in trials(machine.virtual(), submission, mode, seed, None) if trial.is_small]


def _outlines(submission: Submission, seed: str) -> list[Trial]:
    """The benchmarks' shapes without their values, if those could fit into a scout's memory."""
    spec, reference, meta = submission.problem.spec, submission.reference, torch.device("meta")
    drawn = [case_trial(spec, reference, case, "benchmark", seed, meta) for case in reference.benchmarks]

    # A maker that is not the importer's may look at its values.
    with suppress(RuntimeError):
        return [trial for trial in drawn if trial.first.arena_bytes <= (HELPER_MEMORY_MB << 20) // 2]
    return []


def tiled(machine: Machine, submission: Submission, mode: Mode, seed: str) -> TiledBenchmark | None:
    """What stands in for the benchmark on a device that skips it."""
    if mode is Mode.RUN or submission.cases is not None or machine.device.timer is not None:
        return None
    return tiled_benchmark(submission.problem.spec, submission.reference, seed)


def arena_bytes(trials: Sequence[Trial], tiled: TiledBenchmark | None) -> int:
    room = MAX_SHIFT_BYTES if trials[-1].kind == "benchmark" else 0
    largest = max(trial.first.arena_bytes for trial in trials)
    return max(room + largest, tiled.whole.arena_bytes if tiled else 0)


def needs_all_the_memory(machine: Machine, submission: Submission, mode: Mode) -> bool:
    """A card's room is reckoned for gradings within the default limit."""
    spec, memory_mb = submission.problem.spec, machine.device.description.memory_mb or 0
    if _runs_only_examples(submission, mode):
        return False

    cases = submission.reference.only(submission.cases).cases
    is_large = max(spec.limits.gpu_memory_mb, spec.needs.gpu_memory_mb) > Limits().gpu_memory_mb
    return is_large or any(0 < case.gpu_memory_mb <= memory_mb for case in cases)


def may_tune(submission: Submission, mode: Mode) -> bool:
    """Autotune's search wants the card alone. A source that hides the word only gets a noisier search."""
    if _runs_only_examples(submission, mode):
        return False
    return bool(submission.reference.only(submission.cases).benchmarks) and "autotune" in submission.source


def _runs_only_examples(submission: Submission, mode: Mode) -> bool:
    return mode is Mode.RUN and bool(submission.problem.spec.examples)
