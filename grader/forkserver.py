"""The process from which every sandbox is forked: `python -m grader.forkserver gpu|cpu DESCRIPTOR`.

It does once what is slow, and never loads settings, problems or a CUDA context.
"""

import contextlib
import gc
import socket
import sys

from grader.compiler import compile_kernels
from grader.replayer.main import replay
from grader.runner import main as runner
from grader.sandbox.channel import Channel
from grader.sandbox.probe import probe
from grader.sandbox.server import serve


def main(device: str, descriptor: str) -> None:
    # If libseccomp is missing, the self-test reports it.
    with contextlib.suppress(RuntimeError):
        import pyseccomp  # noqa: F401

    runner.warm_up(gpu=device == "gpu")

    # Without this, each child's first collection would copy most of the heap.
    gc.freeze()

    jobs = {"probe": probe, "runner": runner.run, "replayer": replay, "compiler": compile_kernels}
    serve(Channel(socket.socket(fileno=int(descriptor))), jobs)


if __name__ == "__main__":
    main(*sys.argv[1:])
