"""A compiler's side of the protocol. It reads the learner's IR in a sandbox, and runs no Python of theirs."""

from grader import triton_bridge
from grader.protocol import REQUESTS, Compile, Compiled
from grader.sandbox.channel import Channel


def compile_kernels(channel: Channel) -> None:
    """Any failure ends the process. The runner then compiles that kernel itself, and reports the error."""
    while True:
        request = channel.receive(REQUESTS)
        assert isinstance(request, Compile)
        channel.send(Compiled(archive=triton_bridge.second_half(request)))
