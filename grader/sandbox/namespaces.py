"""A job's own processes, network and file tree, where the host allows them."""

import os
import struct
from collections.abc import Sequence
from pathlib import Path

from grader.sandbox import libc
from grader.sandbox.policy import MAX_SCRATCH_BYTES, MAX_SCRATCH_FILES

SCRATCH = Path("/scratch")

_NEW_MOUNT, _NEW_UTS, _NEW_IPC = 1 << 17, 1 << 26, 1 << 27
_NEW_USER, _NEW_PID, _NEW_NETWORK = 1 << 28, 1 << 29, 1 << 30
_NOSUID, _NODEV, _NOEXEC, _BIND, _RECURSIVE, _PRIVATE = 2, 4, 8, 1 << 12, 1 << 14, 1 << 18
_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE, _READ_ONLY = 442, -100, 0x8000, 1


def prepare() -> None:
    """Make the caller's next child the first process of a new PID namespace."""
    user, group = os.geteuid(), os.getegid()
    if user != 0:
        libc.call("unshare", _NEW_USER)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")

    libc.call("unshare", _NEW_PID)


def enter(root: Path, readable: Sequence[Path], devices: Sequence[Path], hidden: Sequence[Path]) -> None:
    """Move into a tree, built on the empty folder `root`, that holds only the given paths."""
    libc.call("unshare", _NEW_MOUNT | _NEW_UTS | _NEW_IPC | _NEW_NETWORK)
    _mount("none", Path("/"), None, _RECURSIVE | _PRIVATE)
    _mount("tmpfs", root, "tmpfs", _NOSUID, "mode=755")

    def inside(path: Path) -> Path:
        return root / path.relative_to("/")

    # A path is bound under its resolved name too, since links elsewhere may point there.
    # In order, all that a folder holds comes right after it.
    bound = None
    for path in sorted({*readable, *(path.resolve() for path in readable), *devices}):
        if bound is None or not path.is_relative_to(bound):
            _bind(path, inside(path))
            bound = path

    for secret in hidden:
        if inside(secret).is_dir() and not any(path.is_relative_to(secret) for path in readable):
            _mount("tmpfs", inside(secret), "tmpfs", _NOSUID | _NODEV, "size=4k,mode=0")

    inside(Path("/proc")).mkdir()
    inside(SCRATCH).mkdir()
    attributes = struct.pack("4Q", _READ_ONLY, 0, 0, 0)
    libc.call("syscall", _MOUNT_SETATTR, _AT_FDCWD, bytes(root), _AT_RECURSIVE, attributes, len(attributes))

    size = f"size={MAX_SCRATCH_BYTES},nr_inodes={MAX_SCRATCH_FILES},mode=700"
    _mount("tmpfs", inside(SCRATCH), "tmpfs", _NOSUID | _NODEV, size)
    _mount("proc", inside(Path("/proc")), "proc", _NOSUID | _NODEV | _NOEXEC)
    os.chroot(root)
    os.chdir("/")


def _bind(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        target.mkdir()
    else:
        target.touch()
    _mount(str(source), target, None, _BIND | _RECURSIVE)


def _mount(source: str, target: Path, kind: str | None, flags: int, options: str = "") -> None:
    libc.call(
        "mount", os.fsencode(source), bytes(target), kind.encode() if kind else None, flags, options.encode()
    )
