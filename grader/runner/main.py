"""The runner's side of the protocol."""

import contextlib
import os
import sys
import threading

import torch

from grader import triton_bridge
from grader.cuda_cpp import CudaSolution
from grader.devices.arena import Arena, HostArena
from grader.devices.cuda import CudaArena, limit_memory, warm_context
from grader.languages import Language
from grader.protocol import (
    REQUESTS,
    Attach,
    Call,
    Called,
    Compiled,
    Load,
    Needed,
    Open,
    Ready,
    Replay,
    Replayed,
    Reply,
    Slot,
)
from grader.runner.failures import describe
from grader.runner.recorder import Recorder
from grader.runner.threads import check_no_thread_is_left, note_where_threads_start
from grader.runner.torch_watch import watching_torch
from grader.runner.triton_solution import TritonSolution
from grader.sandbox.channel import Channel


def warm_up(gpu: bool) -> None:
    """Do in the fork server what would cost every job seconds. Must not start CUDA or a thread."""
    torch.set_num_threads(1)
    with watching_torch(Recorder(()), ()):
        repr(torch.zeros(2) + 1)
    triton_bridge.warm_up(gpu)


def run(channel: Channel) -> None:
    request = channel.receive(REQUESTS)
    if isinstance(request, Open):
        if request.gpu:
            warm_context()
        channel.send(Ready())
        request = channel.receive(REQUESTS)

    assert isinstance(request, Attach)
    note_where_threads_start()
    runner = Runner(request, channel.descriptors.pop(), _fetching_through(channel))
    channel.send(Ready())

    while True:
        request = channel.receive(REQUESTS)
        assert isinstance(request, Load | Call | Replay)
        reply = runner.answer(request)

        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        channel.send(reply)


def _fetching_through(channel: Channel) -> triton_bridge.Fetch:
    """There is one channel, so the submission's own threads and processes compile for themselves."""
    owner = os.getpid(), threading.get_ident()

    def fetch(request: Needed) -> bytes | None:
        if (os.getpid(), threading.get_ident()) != owner:
            return None

        channel.send(request)
        compiled = channel.receive(REQUESTS)
        assert isinstance(compiled, Compiled)
        return compiled.archive

    return fetch


class Runner:
    def __init__(self, attach: Attach, descriptor: int, fetch: triton_bridge.Fetch) -> None:
        self._fetch = fetch
        self._on_gpu = attach.gpu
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
        self._solution: TritonSolution | CudaSolution
        if request.language is Language.CUDA:
            pretended = divmod(request.pretended_gpu.capability, 10)
            capability = torch.cuda.get_device_capability() if self._on_gpu else pretended
            self._solution = CudaSolution(request, capability)
        else:
            self._solution = TritonSolution(request, self._fetch, gpu=self._on_gpu)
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
        self._recorder = Recorder(tensors, self._solution.line)
        self._solution.call(request, arguments, self._recorder)

        check_no_thread_is_left()
        self._arena.synchronize()
        return Called(recording=self._recorder.finish(), overflow_line=self._solution.overflow_line)
