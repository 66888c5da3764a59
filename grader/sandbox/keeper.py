"""One keeper a job. It is trusted: it stays outside the sandbox, where the job cannot signal it.

It watches the limits that the kernel cannot enforce on every host. When the job ends, breaks a limit or is no
longer wanted, it kills every process of the job, and only then reports. So once the judge has the report,
nothing of the job is alive.
"""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import traceback
from collections.abc import Callable, Iterator
from multiprocessing.connection import wait
from pathlib import Path
from typing import NoReturn

import psutil

from grader.sandbox import libc, namespaces
from grader.sandbox.cgroup import Cgroup
from grader.sandbox.channel import Channel
from grader.sandbox.confine import confine
from grader.sandbox.policy import (
    MAX_SCRATCH_BYTES,
    MAX_SCRATCH_FILES,
    MAX_TASKS,
    Breach,
    Confined,
    Exit,
    Isolation,
    Policy,
)
from grader.sandbox.users import JobUser

Job = Callable[[Channel], None]

_POLL_SECONDS = 0.1


def keep(policy: Policy, job: Job, channel: Channel, output: int, control: socket.socket) -> None:
    """Run `job` confined. The judge ends it by closing its side of `control`, which dying does too."""
    libc.adopt_orphans()
    folder = Path(tempfile.mkdtemp(prefix="kernelgrade-job-"))
    cgroup = Cgroup(policy.cgroups, folder.name)
    user = JobUser()
    inherited_bytes = _private_bytes(os.getpid())

    try:
        if policy.isolation is Isolation.NAMESPACES:
            namespaces.prepare()
        if (pid := os.fork()) == 0:
            control.close()
            user.close()
            _run(job, channel, output, lambda: _lock_in(policy, cgroup, folder, user.id))
    except OSError as error:
        channel.send(Confined(error=str(error)))
        folder.rmdir()
        return

    channel.connection.close()
    os.close(output)
    try:
        if policy.parked:
            _sleep_until_unparked(pid, control)
        breach = _watch(pid, control, folder, inherited_bytes + policy.memory_bytes)
    finally:
        code = _kill_all(pid)
        out_of_memory = cgroup.ran_out_of_memory()
        cgroup.remove()
        _remove(folder)

    with contextlib.suppress(OSError):
        Channel(control).send(Exit(code=code, breach=Breach.MEMORY if out_of_memory else breach))


def _lock_in(policy: Policy, cgroup: Cgroup, folder: Path, user: int) -> None:
    os.setsid()
    cgroup.create_and_join(policy.memory_bytes)
    confine(policy, folder, user)


def _run(job: Job, channel: Channel, output: int, lock_in: Callable[[], None]) -> NoReturn:
    try:
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)

        try:
            lock_in()
        except Exception as error:
            channel.send(Confined(error=str(error)))
            os._exit(1)

        channel.send(Confined())
        with contextlib.suppress(EOFError):
            job(channel)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _sleep_until_unparked(pid: int, control: socket.socket) -> None:
    if control in wait([libc.pidfd_open(pid), control]):
        control.recv(1)


def _watch(pid: int, control: socket.socket, folder: Path, memory_bytes: int) -> Breach | None:
    ended = libc.pidfd_open(pid)
    while not wait([ended, control], _POLL_SECONDS):
        memory = tasks = 0
        for process in _processes(pid):
            with contextlib.suppress(OSError):
                tasks += _sum_fields(Path(f"/proc/{process}/status"), ("Threads:",))
                memory += _private_bytes(process)

        if tasks >= MAX_TASKS:
            return Breach.TASKS
        if memory > memory_bytes and _shared_out_bytes(pid) > memory_bytes:
            return Breach.MEMORY
        if _is_overfull(folder):
            return Breach.DISK
    return None


def _processes(job: int) -> Iterator[int]:
    """seccomp keeps them all in one group. To go by parents would read a file for each one on the host."""
    for pid in psutil.pids():
        with contextlib.suppress(OSError):
            if os.getpgid(pid) == job:
                yield pid


def _private_bytes(pid: int) -> int:
    """Quick to read, but counts a page that forked processes share once for each of them."""
    return 1024 * _sum_fields(Path(f"/proc/{pid}/status"), ("RssAnon:", "RssShmem:", "VmSwap:"))


def _shared_out_bytes(job: int) -> int:
    """Slow to read, and counts each page once."""
    total = 0
    for process in _processes(job):
        try:
            rollup = Path(f"/proc/{process}/smaps_rollup")
            total += 1024 * _sum_fields(rollup, ("Pss_Anon:", "Pss_Shmem:", "SwapPss:"))
        except PermissionError:
            with contextlib.suppress(OSError):
                total += _private_bytes(process)
        except OSError:
            continue
    return total


def _sum_fields(path: Path, keys: tuple[str, ...]) -> int:
    # Read as bytes, since the job chooses the name on the first line.
    lines = path.read_bytes().decode("latin-1").split("\n")
    return sum(int(line.split()[1]) for line in lines if line.startswith(keys))


def _is_overfull(folder: Path) -> bool:
    files = size = 0
    pending = [str(folder)]
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    files += 1
                    size += entry.stat(follow_symlinks=False).st_size
                    if files > MAX_SCRATCH_FILES or size > MAX_SCRATCH_BYTES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            # A folder that is too deep or closed to the keeper could hide anything.
            return True
    return False


def _kill_all(pid: int) -> int:
    """Return the job's exit status once it and all that it started are gone."""
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(ProcessLookupError):
            kill(pid, signal.SIGKILL)
    _, status = os.waitpid(pid, 0)

    # Orphans come to this process. Only without seccomp can one have left the process group.
    while _has_children():
        for child in psutil.Process().children():
            os.kill(child.pid, signal.SIGKILL)
            os.waitpid(child.pid, 0)
    return os.waitstatus_to_exitcode(status)


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _remove(folder: Path) -> None:
    try:
        folder.rmdir()
    except OSError:
        # Unlike shutil.rmtree, these cope with any depth.
        subprocess.run(["chmod", "-R", "u+rwX", folder], check=False)
        subprocess.run(["rm", "-rf", folder], check=False)
