"""All that the judge, the processes and the toolchains know of a device."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

import torch

from grader.devices.arena import Arena
from grader.devices.tensor_map import TensorMap
from grader.messages import (
    Attach,
    DeviceChoice,
    GpuProperties,
    Prepare,
    Reason,
    Replay,
    Replayed,
    Resources,
    Site,
)
from grader.recording.schema import Configuration
from grader.results import Device, Precision

Action = Callable[[], object]


class DeviceError(RuntimeError):
    """A kernel has failed, or the device refuses what it was asked."""

    def __init__(
        self,
        reason: Reason,
        message: str,
        line: int | None = None,
        lacking: str | None = None,
        site: Site | None = None,
    ) -> None:
        super().__init__(message)
        self.reason = reason
        self.line = line
        self.lacking = lacking
        self.site = site


# In the judge


class Turn(Protocol):
    """Gradings share a device while they check, and have it alone while they time."""

    def be_alone(self) -> None: ...
    def share(self) -> None: ...


class Timer(Protocol):
    """What a device that can be timed tells of itself."""

    @property
    def cache_bytes(self) -> int: ...
    @property
    def memory_bytes(self) -> int: ...
    @property
    def bytes_per_second(self) -> float: ...

    def flops_per_second(self, precision: Precision) -> float: ...

    def stopwatch(self, action: Action, *, tf32: bool) -> AbstractContextManager[Callable[[], float]]:
        """What it gives runs the action once from a cold cache, and returns microseconds."""


class JudgeDevice(Protocol):
    @property
    def description(self) -> Device: ...
    @property
    def choice(self) -> DeviceChoice:
        """How a sandbox opens the same device."""

    @property
    def torch_device(self) -> torch.device:
        """Where inputs are made and references computed."""

    @property
    def slowness(self) -> float:
        """Multiplies the time limits."""

    @property
    def sees_accesses(self) -> bool:
        """Whether its replays find stray accesses and races. Otherwise a virtual GPU works beside it."""

    @property
    def timer(self) -> Timer | None:
        """A device without one skips the benchmark and the cases that are marked as too large."""

    @property
    def room(self) -> int:
        """For how many gradings at once it has memory."""

    def arena(self, size: int) -> Arena: ...

    def turn(self, *, whole: bool = False) -> AbstractContextManager[Turn]:
        """All of a grading's use of the device belongs in one. A `whole` one overlaps with no other."""

    def free_bytes(self) -> int:
        """Of memory that no sandbox's limit covers."""


# In a sandbox


@dataclass(frozen=True)
class KernelInfo:
    parameter_sizes: tuple[int, ...]
    max_threads: int
    resources: Resources


class Module(Hashable, Protocol):
    """Loaded code."""

    @property
    def variables(self) -> Mapping[str, torch.Tensor]:
        """All that kernels can write."""

    @property
    def heap_bytes(self) -> int:
        """What its kernels can take with malloc."""

    def kernel(self, symbol: str) -> KernelInfo: ...

    def variable(self, symbol: str) -> torch.Tensor:
        """Its bytes, with a storage of their own."""

    def resident_blocks(self, symbol: str, threads: int, shared_bytes: int) -> int:
        """How many fit on one multiprocessor."""

    def launch(
        self, symbol: str, configuration: Configuration, storages: Iterable[torch.UntypedStorage]
    ) -> None:
        """`storages` are those that the kernel may use. It need not have ended when this returns."""


class Program(Protocol):
    """A recording that is ready to run."""

    @property
    def modules(self) -> Sequence[Module]: ...

    def run(self, request: Replay) -> Replayed:
        """Starts from fresh scratch, so that no replay can use another's work."""

    def steps(self) -> tuple[Sequence[torch.Tensor], Sequence[Action]]:
        """For an experiment: fresh scratch, and each step on its own."""

    def anticipate(self, request: Replay) -> None:
        """Get ready for the replay after this one, while the judge is busy."""


class SandboxDevice(Protocol):
    @property
    def properties(self) -> GpuProperties: ...

    @property
    def torch_device(self) -> torch.device:
        """Where its memory really is."""

    @property
    def reaches_host_memory(self) -> bool:
        """Whether kernels can use all of this process's memory, and so could set its clock."""

    def attach(self, request: Attach, descriptor: int) -> Arena: ...
    def load(self, ptx: bytes, cubin: bytes) -> Module: ...
    def program(self, request: Prepare, arena: Arena) -> Program: ...
    def synchronize(self) -> None: ...

    def measure(self, action: Action) -> float:
        """Run a launch once from a cold cache, and give microseconds."""

    def timing(self) -> AbstractContextManager[object]:
        """Programs can be timed in here. It is first entered before any kernel of a submission has run."""

    def encode(self, tensor_map: TensorMap) -> bytes:
        """Raises ValueError for one that a GPU would refuse."""

    def attribute(self, number: int) -> int:
        """As cudaDeviceGetAttribute gives it."""

    def as_torch_cuda(self) -> AbstractContextManager[object]:
        """In here, torch's "cuda" is this device."""

    def holds(self, tensor: torch.Tensor) -> bool: ...

    def opaque_address(self, storage: torch.UntypedStorage) -> int:
        """One that kernels can use, and at which host code faults."""
