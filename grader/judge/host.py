"""What every grading on this worker shares: the device, the fork server and the sandbox's policy."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import torch

from grader.devices.arena import Arena, HostArena
from grader.devices.cuda import CudaArena, open_context
from grader.devices.gpu import Gpu
from grader.devices.turn import GpuTurn
from grader.judge.background import Chores
from grader.judge.compile_cache import CompileCache
from grader.judge.guest import Guest, OnCompile
from grader.judge.spares import Spares
from grader.problems import Problem
from grader.protocol import Attach, PretendedGpu
from grader.sandbox.client import ForkServer
from grader.sandbox.policy import Policy, Role

HELPER_MEMORY_MB = 1024
"""For a scout or a compiler. What needs more is left to the runner."""


@dataclass(frozen=True)
class Host:
    server: ForkServer
    spares: Spares
    chores: Chores
    compile_cache: CompileCache
    policy: Policy
    gpu: Gpu | None
    pretended_gpu: PretendedGpu
    """For a runner that has no GPU. It is like this host's, if there is one."""

    time_scale: float = 1.0
    baselines: dict[tuple[str, str], float] = field(default_factory=dict)
    """PyTorch's time for each problem and version, measured once."""

    @property
    def torch_device(self) -> torch.device:
        return torch.device("cuda" if self.gpu else "cpu")

    def without_gpu(self) -> Self:
        return replace(self, gpu=None)

    @contextmanager
    def taking_turn(self, problem: Problem) -> Iterator[tuple[GpuTurn | None, ExitStack]]:
        """All of a grading's use of the GPU belongs in here.

        On a GPU the verdict does not wait for what is put on the stack to close, nor for the next spares to
        open. The turn lasts until both are done, since either would disturb another grading's clock.
        """
        with ExitStack() as resources:
            if self.gpu is None:
                yield None, resources
                return

            turn = resources.enter_context(GpuTurn(self.gpu.uuid))
            open_context()
            resources.callback(self.spares.wait_until_open)
            # Sandboxes cannot use what the judge's allocator keeps.
            resources.callback(torch.cuda.empty_cache)

            policies = [self.policy_for(role, problem, gpu=True) for role in ("runner", "replayer")]
            self.spares.order(policies)
            try:
                yield turn, resources
            finally:
                resources.callback(self.spares.order, policies)
                resources.callback(turn.share)
                self.chores.begin(resources.pop_all().close)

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
        gpu = self.gpu is not None
        policy = self.policy_for(role, problem, memory_mb, gpu=gpu)
        sandbox = self.spares.take(policy) if gpu else self.server.spawn(policy)

        gpu_memory_bytes = problem.spec.limits.gpu_memory_mb << 20
        attach = Attach(gpu=gpu, arena_bytes=arena.size, gpu_memory_bytes=gpu_memory_bytes)
        return Guest(sandbox, arena, attach, total_seconds, on_compile)

    def policy_for(
        self, role: Role, problem: Problem, memory_mb: int | None = None, *, gpu: bool = False
    ) -> Policy:
        """The same for all the problems in a hidden folder, so that one spare suits them all."""
        hidden, folder = self.policy.hidden, problem.folder.resolve()
        if folder not in hidden and folder.parent not in hidden:
            hidden = (*hidden, folder)

        memory_bytes = (memory_mb or problem.spec.limits.memory_mb) << 20
        changes = {"role": role, "gpu": gpu, "memory_bytes": memory_bytes, "hidden": hidden}
        return self.policy.model_copy(update=changes)
