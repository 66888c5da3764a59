"""Runs recorded kernels on new values, with every check of the virtual GPU or under a GPU's clock.

Trust boundary: the Python here is ours, and none of the learner's. The kernels are the learner's, and the
driver or the virtual GPU reads and runs them, so this process is confined as strictly as the runner.
"""

import contextlib

import torch

from grader.devices.arena import Arena
from grader.devices.experiments import Experiments, warm_up_experiments
from grader.devices.protocol import DeviceError, Program, SandboxDevice
from grader.devices.replay import static_memory
from grader.devices.virtual.spot_check import spot_check
from grader.messages import (
    REQUESTS,
    Experiment,
    Failed,
    Prepare,
    Prepared,
    Reason,
    Replay,
    Replayed,
    Reply,
    Request,
    SpotCheck,
    as_text,
)
from grader.processes.opening import open_and_attach
from grader.sandbox.channel import Channel

_FAULTS = (RuntimeError, ValueError, OverflowError)


def replay(channel: Channel) -> None:
    replayer = Replayer(*open_and_attach(channel, warm=_warm_up))
    while True:
        request = channel.receive(REQUESTS)
        channel.send(replayer.answer(request))
        if isinstance(request, Replay):
            replayer.anticipate(request)


def _warm_up(device: SandboxDevice) -> None:
    """torch loads each of its kernels on first use, and the clock must first time one of ours."""
    warm_up_experiments(device.torch_device)
    with device.timing():
        pass


class Replayer:
    _program: Program
    _experiments: Experiments

    def __init__(self, device: SandboxDevice, arena: Arena) -> None:
        self._device = device
        self._arena = arena
        self._timing: contextlib.ExitStack | None = None

    def answer(self, request: Request) -> Reply:
        try:
            if isinstance(request, Prepare):
                return self._prepare(request)
            if isinstance(request, Replay):
                return self._replay(request)
            if isinstance(request, SpotCheck):
                spot_check(request, self._device.properties)
                return Replayed()

            assert isinstance(request, Experiment)
            reply = self._experiments.run(request)
            self._device.synchronize()
            return reply
        except (torch.OutOfMemoryError, MemoryError):
            return Failed(reason=Reason.MEMORY, message="The replay ran out of GPU memory.")
        except DeviceError as error:
            message, lacking = as_text(str(error)), error.lacking and as_text(error.lacking)
            return Failed(
                reason=error.reason, message=message, line=error.line, lacking=lacking, site=error.site
            )
        except _FAULTS as error:
            reason = Reason.DEVICE_FAULT if isinstance(error, torch.AcceleratorError) else Reason.RUNTIME
            detail = str(error).partition("\n")[0]
            return Failed(reason=reason, message=as_text(f"The recorded kernels failed in replay: {detail}"))

    def anticipate(self, request: Replay) -> None:
        # The request has had its one reply. A fault will recur in the next replay.
        with contextlib.suppress(*_FAULTS):
            self._program.anticipate(request)

    def _replay(self, request: Replay) -> Replayed:
        if request.timed and self._timing is None:
            self._timing = contextlib.ExitStack()
            self._timing.enter_context(self._device.timing())
        return self._program.run(request)

    def _prepare(self, request: Prepare) -> Prepared:
        # The last one's scratch is freed first.
        with contextlib.suppress(AttributeError):
            del self._program, self._experiments

        self._program = self._device.program(request, self._arena)
        arguments = [self._arena.bytes_at(slot.offset, slot.size) for slot in request.slots]
        self._experiments = Experiments(self._program, request.recording, arguments)

        recording, modules = request.recording, self._program.modules
        heap_bytes = max((module.heap_bytes for module in modules), default=0)
        return Prepared(
            kernels=tuple(modules[each.code].kernel(each.symbol).resources for each in recording.kernels),
            static_bytes=sum(map(len, static_memory(recording, modules))) + heap_bytes,
        )
