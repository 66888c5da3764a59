"""A launch that only says which kernel it would need."""

from collections.abc import Callable
from typing import Any

from triton.runtime.jit import JITFunction

from grader.protocol import Needed, PretendedGpu
from grader.triton_bridge.compilation import pretend_gpu
from grader.triton_bridge.halves import announce_second_halves
from grader.triton_bridge.launcher import Launcher


class ScoutingLauncher(Launcher):
    def __init__(self, gpu: PretendedGpu, announce: Callable[[Needed], object]) -> None:
        super().__init__()
        pretend_gpu(gpu)
        announce_second_halves(announce)
        specialize = JITFunction.run

        def run(function: Any, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> Any:
            return specialize(function, *args, grid=None, warmup=True, **kwargs)

        JITFunction.run = run

    def _time(self, launch: Callable[[], None], quantiles: tuple[float, ...]) -> Any:
        launch()
        return [0.0] * len(quantiles)
