"""A Triton solution, as the runner calls it."""

import contextlib
from collections.abc import Sequence

from grader import triton_bridge
from grader.learner_frames import current_line
from grader.protocol import Call, Load
from grader.runner.pretend_cuda import PretendCuda
from grader.runner.recorder import Recorder
from grader.runner.submission import load_solve
from grader.runner.torch_watch import watching_torch


class TritonSolution:
    def __init__(self, request: Load, fetch: triton_bridge.Fetch, *, gpu: bool) -> None:
        self._torch_uses = request.torch_uses
        self._pretend = None if gpu else PretendCuda(request.pretended_gpu)
        if request.kernels == "fetch":
            triton_bridge.fetch_second_halves(fetch)

        if self._pretend is None:
            self._launcher: triton_bridge.Launcher = triton_bridge.GpuLauncher()
        elif request.kernels == "announce":
            self._launcher = triton_bridge.ScoutingLauncher(request.pretended_gpu, fetch)
        else:
            self._launcher = triton_bridge.InterpretingLauncher(
                request.pretended_gpu, self._pretend.is_on_host, compile_kernels=request.kernels != "skip"
            )

        with self._pretend or contextlib.nullcontext():
            self._solve = load_solve(request.source, request.parameters)

    @property
    def overflow_line(self) -> int | None:
        return self._launcher.overflow_line

    def line(self) -> int | None:
        return current_line()

    def call(self, request: Call, arguments: Sequence[object], recorder: Recorder) -> None:
        with (
            self._launcher.recording(recorder, benchmark=request.benchmark),
            self._pretend or contextlib.nullcontext(),
            watching_torch(recorder, self._torch_uses),
        ):
            self._solve(*arguments)
