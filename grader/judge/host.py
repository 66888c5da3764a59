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
from grader.judge.compile_cache import CompileCache
from grader.judge.guest import Guest, OnCompile
from grader.problems import Problem
from grader.protocol import Attach
from grader.sandbox.client import ForkServer, Sandbox
from grader.sandbox.policy import Policy, Role

HELPER_MEMORY_MB = 1024
"""For a scout or a compiler. What needs more is left to the runner."""


@dataclass(frozen=True)
class Host:
    server: ForkServer
    policy: Policy
    gpu: Gpu | None
    time_scale: float
    baselines: dict[tuple[str, str], float] = field(default_factory=dict)
    """PyTorch's time for each problem and version, measured once."""

    compile_cache: CompileCache = field(default_factory=CompileCache)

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
        self,
        role: Literal["runner", "replayer"],
        problem: Problem,
        arena: Arena,
        total_seconds: float,
        memory_mb: int | None = None,
        on_compile: OnCompile | None = None,
    ) -> Guest:
        limits, gpu = problem.spec.limits, self.gpu is not None
        sandbox = self.sandbox(role, problem, memory_mb or limits.memory_mb, gpu=gpu)
        attach = Attach(gpu=gpu, arena_bytes=arena.size, gpu_memory_bytes=limits.gpu_memory_mb << 20)
        return Guest(sandbox, arena, attach, total_seconds, on_compile)

    def sandbox(self, role: Role, problem: Problem, memory_mb: int, *, gpu: bool = False) -> Sandbox:
        hidden = (*self.policy.hidden, problem.folder)
        changes = {"role": role, "gpu": gpu, "memory_bytes": memory_mb << 20, "hidden": hidden}
        return self.server.spawn(self.policy.model_copy(update=changes))
