"""Hard limits on memory and tasks, where the worker may make cgroups, and the worker's own limit on CPU."""

import contextlib
import math
import os
from collections.abc import Iterable
from pathlib import Path

from grader.sandbox.policy import MAX_TASKS

_MOUNT = Path("/sys/fs/cgroup")
_MEMBERSHIPS = Path("/proc/self/cgroup")


def own_cgroups() -> tuple[Path, ...]:
    """This process's cgroups in which a child cgroup would get a memory or task limit."""
    folders = []
    with contextlib.suppress(OSError):
        for controller, folder in _memberships():
            if controller in ("memory", "pids") or (not controller and _delegates_memory(folder)):
                folders.append(folder)
    return tuple(folder for folder in folders if os.access(folder, os.W_OK))


def usable_cores() -> int:
    """A container with a quota, as from `docker run --cpus`, still sees every core of its host."""
    cores = len(os.sched_getaffinity(0))
    with contextlib.suppress(OSError):
        for _, own in _memberships():
            quotas = [_quota(folder) for folder in (own, *own.parents) if folder.is_relative_to(_MOUNT)]
            cores = min([cores, *filter(None, quotas)])
    return cores


def _memberships() -> list[tuple[str, Path]]:
    entries = [line.split(":", 2) for line in _MEMBERSHIPS.read_text().splitlines()]
    return [(controller, _MOUNT / controller / path.lstrip("/")) for _, controller, path in entries]


def _quota(folder: Path) -> int | None:
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with contextlib.suppress(OSError):
            quota, period = " ".join((folder / name).read_text() for name in names).split()
            return math.ceil(int(quota) / int(period)) if quota.isdigit() else None
    return None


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
