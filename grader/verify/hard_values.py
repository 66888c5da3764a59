"""Checks that the hard values can be drawn wherever a recording is replayed on them."""

import dataclasses
from collections.abc import Iterator, Sequence

import torch

from grader.judge.cases.arguments import bind
from grader.judge.cases.reference import Reference
from grader.judge.cases.tiles import TiledBenchmark, fill_with_copies, tiled_benchmark
from grader.judge.cases.trials import Trial
from grader.judge.checks.answer import Answer
from grader.problems import Problem
from grader.verify.finding import Finding, raised

_ADVICE = "Name makers that take its parameters in VALUE_KINDS, or set that to {} if no values are hard."


def check_hard_values(problem: Problem, reference: Reference, trials: Sequence[Trial]) -> Iterator[Finding]:
    """The benchmark is the last trial."""
    drawn, faults = [], {}
    for trial in trials:
        for kind, make in trial.other_kinds:
            try:
                if trial.in_same_layout(make()) is None and trial.kind == "benchmark":
                    raise ValueError("its maker returns None")
            except Exception as error:
                detail = f"{kind.name} cannot be drawn for {trial.name!r}: {error}. {_ADVICE}"
                faults[kind.name] = raised(problem, error, detail)
            else:
                drawn += [kind.name] * (trial.kind == "benchmark" and kind.name not in drawn)

    yield from faults.values()
    if drawn and not faults:
        yield Finding("reference.py", True, f"the benchmark is also replayed on {', '.join(drawn)}")

    try:
        if tiled := tiled_benchmark(problem.spec, reference, "verify"):
            _check_tile(reference, tiled, trials[-1])
    except Exception as error:
        yield raised(problem, error, f"BENCHMARK_TILE: {error}")


def _check_tile(reference: Reference, tiled: TiledBenchmark, benchmark: Trial) -> None:
    spec, tile = benchmark.spec, tiled.tile.first
    if any(tensor.index or tensor.role == "inout" for tensor in spec.tensors):
        raise ValueError("a problem with an index or an inout argument can have none")
    if tiled.whole.layout != benchmark.first.layout:
        raise ValueError(
            "its names must be sizes in the arguments' shapes, on which no scalar or stride depends"
        )

    for _, values in [("", tile), *tiled.tile.hard_values()]:
        doubled = dataclasses.replace(tiled, sizes={name: 2 * tile.sizes[name] for name in tiled.sizes}).whole
        copies = {
            name: fill_with_copies(torch.empty_like(doubled.inputs[name], device="cpu"), value)  # type: ignore[arg-type]
            for name, value in values.inputs.items()
            if isinstance(value, torch.Tensor)
        }
        small = Answer(spec, reference, values).expected
        large = Answer(spec, reference, bind(spec, {**values.inputs, **copies})).expected
        for name in (output.name for output in spec.outputs if not output.checker):
            right = large[name]
            repeated = fill_with_copies(torch.empty_like(right), small[name]).double()
            if not repeated.allclose(right.double(), 1e-6, 1e-9, equal_nan=True):
                raise ValueError(f"copies of the tile's inputs do not give copies of its {name}")
