"""The process from which every sandbox is forked: `python -m grader.processes.forkserver DESCRIPTOR`.

It does once what is slow, and never loads settings, problems or a CUDA context.
"""

import socket
import sys

from grader.importing import lasting_imports
from grader.sandbox.channel import Channel
from grader.sandbox.huge_pages import collapse_heap
from grader.sandbox.server import serve


def main(descriptor: str) -> None:
    # Without this, each child's first collection would also copy most of the heap.
    with lasting_imports():
        from grader.processes import jobs

        jobs.warm_up()

    collapse_heap()
    serve(Channel(socket.socket(fileno=int(descriptor))), jobs.JOBS)


if __name__ == "__main__":
    main(*sys.argv[1:])
