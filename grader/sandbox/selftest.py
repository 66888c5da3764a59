"""Prove the confinement at start-up, and find the strongest that this host allows."""

import os
import secrets
import socket
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pydantic
from pydantic import TypeAdapter

from grader.errors import GraderError
from grader.sandbox.channel import ProtocolError
from grader.sandbox.client import ForkServer, SandboxEndedError
from grader.sandbox.policy import Isolation, Policy
from grader.sandbox.probe import FORBIDDEN, NEEDED, Outcomes, Targets

_PROBE_SECONDS = 60


def strongest_policy(server: ForkServer, wanted: Policy) -> Policy:
    """Return `wanted` with the best isolation that passes the probe, or raise `GraderError`."""
    reason = ""
    for policy in _candidates(wanted):
        try:
            check_confinement(server, policy)
        except GraderError as error:
            reason = str(error)
        else:
            return policy

    raise GraderError(
        f"{reason}. Submissions cannot be confined on this host, so nothing will be graded. "
        "To grade only code that you trust, pass --unsafe-no-sandbox."
    )


def _candidates(wanted: Policy) -> Iterator[Policy]:
    for isolation in Isolation:
        if isolation is Isolation.NONE or (isolation is Isolation.OTHER_USER and os.geteuid() != 0):
            continue
        for cgroups in dict.fromkeys([wanted.cgroups, ()]):
            yield wanted.model_copy(update={"isolation": isolation, "cgroups": cgroups})


def check_confinement(server: ForkServer, policy: Policy) -> None:
    with (
        tempfile.NamedTemporaryFile(prefix="kernelgrade-probe-") as secret,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(socket.AF_UNIX) as unix,
        server.spawn(policy.model_copy(update={"role": "probe"})) as sandbox,
    ):
        # Open to every user, so that only the sandbox stands in the way.
        Path(secret.name).chmod(0o666)
        address = f"\0kernelgrade-probe-{secrets.token_hex(8)}"
        unix.bind(address)
        unix.listen()

        targets = Targets(
            secret_file=Path(secret.name),
            tcp_port=tcp.getsockname()[1],
            unix_socket=address,
            judge_pid=os.getpid(),
            needed_file=Path(pydantic.__file__),
            gpu=policy.gpu,
        )
        sandbox.wait_until_confined()
        deadline = time.monotonic() + _PROBE_SECONDS
        try:
            sandbox.send(targets, deadline)
            succeeded = sandbox.receive(TypeAdapter(Outcomes), deadline).succeeded
        except (SandboxEndedError, TimeoutError, ProtocolError):
            raise GraderError(f"The sandbox's probe did not finish: {sandbox.take_printed()}") from None

    faults = [f"can {name}" for name in FORBIDDEN if succeeded[name]]
    faults += [f"cannot {name}" for name in NEEDED if not succeeded[name]]
    if faults:
        raise GraderError(f"A sandboxed process {', '.join(faults)} {sandbox.take_printed()}".strip())
