"""What every grading on this machine shares: the device, the fork server and the sandbox's policy."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from grader.devices.arena import Arena
from grader.devices.protocol import JudgeDevice, Turn
from grader.devices.virtual.gpu import VirtualGpu
from grader.judge.background import Chores
from grader.judge.compiling.cache import CompileCache
from grader.judge.sessions.sandbox import OnCompile, SandboxSession
from grader.messages import Attach, GpuProperties
from grader.problems import Problem
from grader.sandbox.client import ForkServer
from grader.sandbox.policy import Policy, Role
from grader.sandbox.warm import WarmSandboxes

HELPER_MEMORY_MB = 1024
"""For a scout or a compiler. What needs more is left to the runner."""

# For the flush of the cache, and the room in which timed replays move the scratch around.
_REPLAYER_EXTRA_MB = 1024


@dataclass(frozen=True)
class Machine:
    server: ForkServer
    warm: WarmSandboxes
    chores: Chores
    compile_cache: CompileCache
    policy: Policy
    device: JudgeDevice

    time_scale: float = 1.0
    baselines: dict[tuple[str, str, str, int], list[float | None]] = field(default_factory=dict)
    """By problem, version, benchmark and baseline, the time of each try, or None if it failed."""

    _gradings: list[None] = field(default_factory=list)

    @property
    def gradings(self) -> int:
        """How many share this machine's cores now."""
        return max(1, len(self._gradings))

    @contextmanager
    def counting_in(self) -> Iterator[None]:
        self._gradings.append(None)
        try:
            yield
        finally:
            self._gradings.pop()

    def virtual(self, like: GpuProperties | None = None) -> Self:
        """The same machine with a virtual GPU, by default like its device. That needs no turn."""
        return replace(self, device=VirtualGpu(like or self.device.choice.properties))

    def seconds(self, limit: float) -> float:
        return limit * self.time_scale * self.device.slowness

    @contextmanager
    def taking_turn(self, problem: Problem, *, whole: bool = False) -> Iterator[tuple[Turn, ExitStack]]:
        """All of a grading's use of the device belongs in here.

        The verdict does not wait for what is put on the stack to close, nor for the next warm sandboxes to
        open. The turn lasts until both are done, since either would disturb another grading's clock.
        """
        callers = sys.exception()
        with ExitStack() as resources:
            turn = resources.enter_context(self.device.turn(whole=whole))
            resources.callback(self.warm.wait_until_open)

            policies = [self.policy_for(role, problem, on_device=True) for role in ("runner", "replayer")]
            self.warm.order(policies, self.device.choice)
            try:
                yield turn, resources
            except Exception as error:
                _release_frames(error, callers)
                raise
            finally:
                resources.callback(lambda: self.warm.order(policies, self.device.choice, self.gradings))
                resources.callback(turn.share)
                self.chores.begin(resources.pop_all().close)

    def session(
        self,
        role: Literal["runner", "replayer"],
        problem: Problem,
        arena: Arena,
        total_seconds: float,
        memory_mb: int | None = None,
        on_compile: OnCompile | None = None,
    ) -> SandboxSession:
        sandbox = self.warm.take(
            self.policy_for(role, problem, memory_mb, on_device=True), self.device.choice
        )
        return SandboxSession(
            sandbox, arena, self.attach_for(role, problem, arena), total_seconds, on_compile
        )

    def attach_for(self, role: Role, problem: Problem, arena: Arena) -> Attach:
        gpu_memory_mb = problem.spec.limits.gpu_memory_mb + _REPLAYER_EXTRA_MB * (role != "runner")
        return Attach(arena_bytes=arena.size, gpu_memory_bytes=gpu_memory_mb << 20)

    def policy_for(
        self, role: Role, problem: Problem, memory_mb: int | None = None, *, on_device: bool = False
    ) -> Policy:
        """The same for all the problems in a hidden folder, so that one warm sandbox suits them all."""
        hidden, folder = self.policy.hidden, problem.folder.resolve()
        if not any(map(folder.is_relative_to, hidden)):
            hidden = (*hidden, folder)

        changes = {
            "role": role,
            "gpu": on_device and self.device.choice.kind == "cuda",
            "memory_bytes": (memory_mb or problem.spec.limits.memory_mb) << 20,
            "hidden": hidden,
        }
        return self.policy.model_copy(update=changes)


def _release_frames(error: BaseException | None, callers: BaseException | None) -> None:
    """Their tensors would outlast the turn, and the next grading may need all of the card."""
    while error is not None and error is not callers:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__
