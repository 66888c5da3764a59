"""A Triton solution, as the runner calls it."""

from collections.abc import Mapping, Sequence

import torch
from triton import knobs

from grader.devices.protocol import SandboxDevice
from grader.messages import Call, Load, Slot
from grader.recording.recorder import Recorder
from grader.toolchains.protocol import Fetch
from grader.toolchains.python_frames import current_line
from grader.toolchains.triton import autotune, driver, returns, split_compiler
from grader.toolchains.triton.fp8_types import doubtful_types
from grader.toolchains.triton.launcher import Launcher
from grader.toolchains.triton.model_new import load_model
from grader.toolchains.triton.submission import load_solve
from grader.toolchains.triton.torch_watch import Allowance, watching_torch


class TritonSolution:
    """Patches Triton for the rest of this process's life."""

    def __init__(self, request: Load, device: SandboxDevice, fetch: Fetch) -> None:
        self._allowance = Allowance(request.torch_uses, request.operators, request.scalar_arithmetic)
        self._returned = request.returned
        self._is_scouting = request.scouting
        self._device = device
        self._launcher = Launcher(device)

        # A leftover TRITON_INTERPRET=1 would turn the kernels into Python, which launches nothing.
        knobs.runtime.interpret = False
        driver.install(device, self._launcher)
        autotune.install(self._launcher)
        if request.scouting:
            split_compiler.announce_second_halves(fetch)
        else:
            split_compiler.fetch_second_halves(fetch)

        # Such a type may compile, and then gives other values.
        for line, advice in doubtful_types(request.source).items():
            print(f"Warning: line {line}: {advice}")

        with device.as_torch_cuda():
            if request.kernelbench:
                self._solve = load_model(request.source, request.kernelbench, self._launcher)
            else:
                self._solve = load_solve(request.source, request.parameters)

    def line(self) -> int | None:
        return current_line()

    def address_of(self, storage: torch.UntypedStorage) -> int:
        return storage.data_ptr()

    def call(self, request: Call, arguments: Sequence[object], recorder: Recorder) -> None:
        outputs: dict[str, torch.Tensor] = {}
        given = []
        for place, value in zip(request.arguments, arguments, strict=True):
            if isinstance(place, Slot) and isinstance(value, torch.Tensor) and place.name in self._returned:
                outputs[place.name] = value
            else:
                given.append(value)

        with (
            self._launcher.recording(recorder, request),
            self._device.as_torch_cuda(),
            watching_torch(recorder, self._allowance),
        ):
            returned = self._solve(*given)

        if outputs and not self._is_scouting:
            self._take(returned, outputs, recorder)

    def _take(self, returned: object, outputs: Mapping[str, torch.Tensor], recorder: Recorder) -> None:
        results = returns.checked_results(returned, outputs, self._device)
        returns.record_results(results, outputs, recorder, may_copy="copy" in self._allowance.uses)
        if recorder.is_dry:
            return

        # The kernels may be on another stream.
        self._device.synchronize()
        for result, output in zip(results, outputs.values(), strict=True):
            returns.deliver(result, output)
