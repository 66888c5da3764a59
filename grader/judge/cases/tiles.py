"""The benchmark as copies of a small case, so that its answer is known without computing it in full."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import torch

from grader.authoring import Case
from grader.judge.cases.arguments import Arguments, bind
from grader.judge.cases.reference import Reference
from grader.judge.cases.trials import Trial, case_trial
from grader.problems.sizes import evaluate
from grader.problems.spec import Spec


@dataclass(frozen=True)
class TiledBenchmark:
    tile: Trial
    sizes: Mapping[str, int]
    """The benchmark's own, where the tile's are smaller."""

    @cached_property
    def whole(self) -> Arguments:
        """Its tensors have shapes and no memory."""
        return bind(self.tile.spec, {**self.tile.first.inputs, **self._without_memory()})

    def _without_memory(self) -> dict[str, torch.Tensor]:
        sizes, slots = {**self.tile.first.sizes, **self.sizes}, self.tile.first.slots
        return {
            tensor.name: torch.empty(
                [evaluate(size, sizes) for size in tensor.shape],
                dtype=getattr(torch, slots[tensor.name].dtype),
                device="meta",
            )
            for tensor in self.tile.spec.tensors
            if tensor.role != "out"
        }


def tiled_benchmark(spec: Spec, reference: Reference, seed: str) -> TiledBenchmark | None:
    if not reference.benchmark_tile:
        return None

    benchmark = reference.benchmarks[-1]
    parameters = {**benchmark.parameters, **reference.benchmark_tile}
    tile = Case(benchmark.name, benchmark.make, cpu=True, gpu_memory_mb=0, **parameters)
    trial = case_trial(spec, reference, tile, "benchmark", seed, torch.device("cpu"))
    return TiledBenchmark(
        trial, {name: int(str(benchmark.parameters[name])) for name in reference.benchmark_tile}
    )


def fill_with_copies(whole: torch.Tensor, tile: torch.Tensor) -> torch.Tensor:
    axes = [
        size for length, own in zip(whole.shape, tile.shape, strict=True) for size in (length // own, own)
    ]
    whole.view(axes).copy_(tile.reshape([size for own in tile.shape for size in (1, own)]))
    return whole
