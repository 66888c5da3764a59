"""What every grading on this worker shares: the device, the fork server and the sandbox's policy."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

import torch

from grader.devices.arena import Arena, HostArena
from grader.devices.cuda import CudaArena, open_context
from grader.devices.gpu import Gpu
from grader.devices.turn import GpuTurn
from grader.judge.guest import Guest
from grader.problems import Problem
from grader.protocol import Attach
from grader.sandbox.client import ForkServer
from grader.sandbox.policy import Policy


@dataclass(frozen=True)
class Host:
    server: ForkServer
    policy: Policy
    gpu: Gpu | None
    time_scale: float
    baselines: dict[tuple[str, str], float] = field(default_factory=dict)
    """PyTorch's time for each problem and version, measured once."""

    @property
    def torch_device(self) -> torch.device:
        return torch.device("cuda" if self.gpu else "cpu")

    @contextmanager
    def taking_turn(self) -> Iterator[GpuTurn | None]:
        """All of a grading's use of the GPU belongs in here."""
        if self.gpu is None:
            yield None
            return

        with GpuTurn(self.gpu.uuid) as turn:
            open_context()
            try:
                yield turn
            finally:
                # Sandboxes cannot use what the judge's allocator keeps.
                torch.cuda.empty_cache()

    def arena(self, size: int) -> Arena:
        return CudaArena(size) if self.gpu else HostArena(size)

    def guest(
        self, role: Literal["runner", "replayer"], problem: Problem, arena: Arena, total_seconds: float
    ) -> Guest:
        limits = problem.spec.limits
        policy = self.policy.model_copy(
            update={
                "role": role,
                "gpu": self.gpu is not None,
                "memory_bytes": limits.memory_mb << 20,
                "hidden": (*self.policy.hidden, problem.folder),
            }
        )
        attach = Attach(gpu=policy.gpu, arena_bytes=arena.size, gpu_memory_bytes=limits.gpu_memory_mb << 20)
        return Guest(self.server.spawn(policy), arena, attach, total_seconds)
