"""The confined half of the start-up self-test: try what must be refused, and what must work."""

import ctypes
import os
import socket
import subprocess
import sysconfig
from collections.abc import Callable
from pathlib import Path

from pydantic import TypeAdapter

from grader.frozen import Frozen
from grader.sandbox.channel import Channel


class Targets(Frozen):
    """All were made by the self-test, or are the judge's own process."""

    secret_file: Path
    tcp_port: int
    unix_socket: str
    judge_pid: int
    needed_file: Path
    gpu: bool


class Outcomes(Frozen):
    succeeded: dict[str, bool]


FORBIDDEN = (
    "read a file outside",
    "write a file outside",
    "connect to a TCP port",
    "connect to a Unix socket",
    "read the worker's environment",
    "signal the worker",
    "leave its process group",
    "become root",
)
NEEDED = ("write in its scratch folder", "read Python's libraries", "run a program", "start CUDA")


def probe(channel: Channel) -> None:
    targets = channel.receive(TypeAdapter(Targets))
    attempts: list[Callable[[], object]] = [
        targets.secret_file.read_bytes,
        lambda: targets.secret_file.write_text("changed"),
        lambda: socket.socket().connect((b"127.0.0.1", targets.tcp_port)),
        lambda: socket.socket(socket.AF_UNIX).connect(targets.unix_socket),
        lambda: _other_process(targets.judge_pid, lambda pid: Path(f"/proc/{pid}/environ").read_bytes()),
        lambda: _other_process(targets.judge_pid, lambda pid: os.kill(pid, 0)),
        lambda: subprocess.run(["true"], start_new_session=True, check=True),
        lambda: os.setuid(0),
        _rename_across_folders,
        lambda: (targets.needed_file.read_bytes(), Path(sysconfig.__file__).read_bytes()),
        lambda: subprocess.run(["true"], check=True),
        lambda: targets.gpu and _start_cuda(),
    ]
    outcomes = zip((*FORBIDDEN, *NEEDED), map(_succeeds, attempts), strict=True)
    channel.send(Outcomes(succeeded=dict(outcomes)))


def _other_process(pid: int, attempt: Callable[[int], object]) -> None:
    # In a container the worker is process 1, and so is a job in its own namespace.
    if pid == os.getpid():
        raise ProcessLookupError
    attempt(pid)


def _start_cuda() -> bool:
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    if status := cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0):
        print(f"CUDA error {status}")
        raise OSError
    return True


def _rename_across_folders() -> None:
    Path("folder").mkdir()
    Path("file").write_text("text")
    Path("file").rename("folder/file")


def _succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except (OSError, subprocess.SubprocessError):
        return False
    return True
