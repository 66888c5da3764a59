"""The runner's side of the protocol."""

import contextlib
import sys
import threading

import torch

from grader import triton_bridge
from grader.devices.arena import Arena, HostArena
from grader.devices.cuda import CudaArena, limit_memory
from grader.protocol import REQUESTS, Attach, Call, Called, Load, Ready, Replay, Replayed, Reply, Slot
from grader.runner.failures import RuleError, describe
from grader.runner.pretend_cuda import PretendCuda
from grader.runner.recorder import Recorder
from grader.runner.submission import load_solve
from grader.runner.torch_watch import watching_torch
from grader.sandbox.channel import Channel


def warm_up(gpu: bool) -> None:
    """Do in the fork server what would cost every job seconds. Must not start CUDA or a thread."""
    torch.set_num_threads(1)
    with watching_torch(Recorder(()), ()):
        repr(torch.zeros(2) + 1)
    triton_bridge.warm_up(gpu)


def run(channel: Channel) -> None:
    attach = channel.receive(REQUESTS)
    assert isinstance(attach, Attach)

    runner = Runner(attach, channel.descriptors.pop())
    channel.send(Ready())

    while True:
        request = channel.receive(REQUESTS)
        assert isinstance(request, Load | Call | Replay)
        reply = runner.answer(request)

        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        channel.send(reply)


class Runner:
    def __init__(self, attach: Attach, descriptor: int) -> None:
        self._pretend = None if attach.gpu else PretendCuda()
        self._arena: Arena = (CudaArena if attach.gpu else HostArena)(attach.arena_bytes, descriptor)
        if attach.gpu:
            limit_memory(attach.gpu_memory_bytes)

    def answer(self, request: Load | Call | Replay) -> Reply:
        try:
            if isinstance(request, Load):
                return self._load(request)
            if isinstance(request, Call):
                return self._call(request)

            self._recorder.redo()
            return Replayed()
        except BaseException as error:
            return describe(error, self._request.source)

    def _load(self, request: Load) -> Ready:
        self._request = request
        if self._pretend is None:
            self._launcher: triton_bridge.Launcher = triton_bridge.GpuLauncher()
        else:
            self._launcher = triton_bridge.InterpretingLauncher(
                self._pretend.is_on_host, request.compile_kernels
            )

        with self._pretend or contextlib.nullcontext():
            self._solve = load_solve(request.source, request.parameters)
        return Ready()

    def _call(self, request: Call) -> Called:
        arguments = [
            self._arena.tensor(item) if isinstance(item, Slot) else item.value for item in request.arguments
        ]
        tensors = [
            (tensor, slot.index)
            for tensor, slot in zip(arguments, request.arguments, strict=True)
            if isinstance(slot, Slot) and isinstance(tensor, torch.Tensor)
        ]
        self._recorder = Recorder(tensors)

        with (
            self._launcher.recording(self._recorder, benchmark=request.benchmark),
            self._pretend or contextlib.nullcontext(),
            watching_torch(self._recorder, self._request.torch_uses),
        ):
            self._solve(*arguments)

        if threading.active_count() > 1:
            raise RuleError("threads", "A thread was still running when solve returned. Join it first.")

        self._arena.synchronize()
        return Called(recording=self._recorder.finish(), overflow_line=self._launcher.overflow_line)
