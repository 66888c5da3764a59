"""The replayer's side of the protocol."""

import contextlib

import torch

from grader.devices.cuda import CudaArena, limit_memory, warm_context
from grader.devices.stopwatch import Stopwatch
from grader.protocol import (
    REQUESTS,
    Attach,
    Failed,
    Open,
    Prepare,
    Prepared,
    Ready,
    Replay,
    Replayed,
    as_text,
)
from grader.replayer.program import Program
from grader.sandbox.channel import Channel

_FAULTS = (RuntimeError, ValueError, OverflowError)


def replay(channel: Channel) -> None:
    opening = channel.receive(REQUESTS)
    assert isinstance(opening, Open)

    warm_context()
    Stopwatch([lambda: None]).measure()
    channel.send(Ready())

    attach = channel.receive(REQUESTS)
    assert isinstance(attach, Attach)

    arena = CudaArena(attach.arena_bytes, channel.descriptors.pop())
    limit_memory(attach.gpu_memory_bytes + (1 << 30))
    channel.send(Ready())

    program = None
    while True:
        request = channel.receive(REQUESTS)
        try:
            if isinstance(request, Prepare):
                program = None  # Frees the last one's scratch first.
                program = Program(request.recording, arena, request.slots)
                channel.send(Prepared(kernels=program.resources()))
            else:
                assert isinstance(request, Replay) and program is not None
                channel.send(Replayed(microseconds=program.run(request.clock, request.shift)))
                if request.next_shift is not None:
                    # The request has had its one reply. A fault will recur in the next replay.
                    with contextlib.suppress(*_FAULTS):
                        program.make_ready(request.clock, request.next_shift)
        except torch.OutOfMemoryError:
            channel.send(Failed(reason="memory", message="The replay ran out of GPU memory."))
        except _FAULTS as error:
            detail = str(error).partition("\n")[0]
            channel.send(
                Failed(reason="runtime", message=as_text(f"The recorded kernels failed in replay: {detail}"))
            )
