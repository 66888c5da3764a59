"""The fork server's loop. A job inherits its memory, so it must never hold a secret or a CUDA context."""

import os
import signal
import socket
import traceback
from collections.abc import Mapping

from pydantic import TypeAdapter

from grader.sandbox.channel import Channel
from grader.sandbox.keeper import Job, keep
from grader.sandbox.policy import Policy

_POLICY = TypeAdapter(Policy)


def serve(requests: Channel, jobs: Mapping[str, Job]) -> None:
    """Fork a keeper for each request, until the judge closes the channel."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    # The preloaded library stays in every job. The programs that a job starts could not read it.
    os.environ.pop("LD_PRELOAD", None)
    os.chdir("/")

    while True:
        try:
            policy = requests.receive(_POLICY)
        except EOFError:
            return

        descriptors, requests.descriptors = requests.descriptors, []
        if os.fork() == 0:
            try:
                requests.connection.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                _start_keeper(policy, jobs[policy.role], descriptors)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)

        for descriptor in descriptors:
            os.close(descriptor)


def _start_keeper(policy: Policy, job: Job, descriptors: list[int]) -> None:
    channel, output, control = descriptors
    os.set_inheritable(channel, False)
    keep(policy, job, Channel(socket.socket(fileno=channel)), output, socket.socket(fileno=control))
