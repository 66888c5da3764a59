"""Hard limits on memory and tasks, where the worker may make cgroups."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from grader.sandbox.policy import MAX_TASKS

_MOUNT = Path("/sys/fs/cgroup")


def own_cgroups() -> tuple[Path, ...]:
    """This process's cgroups in which a child cgroup would get a memory or task limit."""
    folders = []
    with contextlib.suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, path = line.split(":", 2)
            folder = _MOUNT / controller / path.lstrip("/")
            if controller in ("memory", "pids") or (not controller and _delegates_memory(folder)):
                folders.append(folder)
    return tuple(folder for folder in folders if os.access(folder, os.W_OK))


def _delegates_memory(folder: Path) -> bool:
    control = folder / "cgroup.subtree_control"
    return control.exists() and "memory" in control.read_text().split()


class Cgroup:
    """One job's cgroup in each of `parents`, in version 1 or 2."""

    def __init__(self, parents: Iterable[Path], name: str) -> None:
        self._folders = [parent / name for parent in parents]

    def create_and_join(self, memory_bytes: int) -> None:
        limits = {
            "memory.max": memory_bytes,
            "memory.limit_in_bytes": memory_bytes,
            "memory.swap.max": 0,
            "pids.max": MAX_TASKS,
        }
        for folder in self._folders:
            folder.mkdir()
            for name, value in limits.items():
                if (folder / name).exists():
                    (folder / name).write_text(str(value))
            (folder / "cgroup.procs").write_text("0")

    def ran_out_of_memory(self) -> bool:
        files = [
            folder / name for folder in self._folders for name in ("memory.events", "memory.oom_control")
        ]
        lines = [line.split() for file in files if file.exists() for line in file.read_text().splitlines()]
        return any(key == "oom_kill" and count != "0" for key, count in lines)

    def remove(self) -> None:
        for folder in self._folders:
            with contextlib.suppress(OSError):
                folder.rmdir()
