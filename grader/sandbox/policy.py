"""What the judge asks of a sandbox, and what the keeper says when it has ended."""

from enum import StrEnum
from pathlib import Path
from typing import Literal

from grader.frozen import Frozen

MAX_TASKS = 64
MAX_OPEN_FILES = 256
MAX_SCRATCH_BYTES = 512 << 20
MAX_SCRATCH_FILES = 20_000
MAX_FILE_BYTES = 64 << 20
MAX_OUTPUT_BYTES = 16 << 20

Role = Literal["probe", "runner", "replayer", "compiler", "profiler"]


class Isolation(StrEnum):
    """Each level but the last has Landlock and seccomp. The strongest comes first."""

    NAMESPACES = "new namespaces, as an unprivileged user"
    OTHER_USER = "an unprivileged user, without namespaces"
    SAME_USER = "the worker's user with no capabilities, without namespaces"
    NONE = "none"


class Card(Frozen):
    """The one GPU that a worker's jobs may use."""

    id: str
    """As CUDA_VISIBLE_DEVICES takes it."""

    nodes: tuple[Path, ...]
    """The device files that are this GPU's alone."""


class Policy(Frozen):
    role: Role
    isolation: Isolation
    gpu: bool
    memory_bytes: int
    hidden: tuple[Path, ...]
    """Unreadable even where they lie inside a folder that Python needs."""

    card: Card | None = None
    """Open to the job only if `gpu` is set."""

    cgroups: tuple[Path, ...] = ()
    """Folders in which the job gets a cgroup of its own."""

    profiler: Path | None = None
    """Nsight Compute's folder. The job may run it, and its processes may find and talk to each other."""

    parked: bool = False
    """The job is given nothing untrusted before `Sandbox.unpark`, so until then its keeper need not poll."""


class Breach(StrEnum):
    MEMORY = "memory"
    TASKS = "tasks"
    DISK = "disk"
    OUTPUT = "output"


class Confined(Frozen):
    """A job's first message. It is sent before any untrusted code has run, so it can be believed."""

    error: str | None = None


class Exit(Frozen):
    code: int
    """The exit status, or minus the number of the fatal signal."""

    breach: Breach | None = None
