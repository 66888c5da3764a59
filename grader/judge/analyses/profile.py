"""Profile the benchmark's recording, once it has been shown right. docs/profiling.md has the method."""

import logging
import math
import time
from collections.abc import Sequence

from grader.devices.arena import Arena
from grader.devices.protocol import Turn
from grader.errors import GraderError
from grader.judge.cases.staging import StagedCase
from grader.judge.machine import Machine
from grader.judge.recorded import Recorded
from grader.judge.submission import Submission
from grader.messages import REPLIES, Prepare, Profiled, ProfileSteps
from grader.nsight import installation
from grader.nsight.installation import UnavailableError
from grader.profiles import MAX_PROFILED_KERNELS, Profile
from grader.recording.schema import Launch, Recording
from grader.sandbox.channel import ProtocolError
from grader.sandbox.client import SandboxEndedError
from grader.sandbox.policy import Breach, Policy

_log = logging.getLogger(__name__)

_SECONDS = 60

# For Nsight Compute's own processes, and for a torch that is not shared with the fork server.
_EXTRA_MEMORY_MB = 2048

# Counts can give away the values that a kernel ran on. No check uses this draw.
_DRAW = -1

# By what Nsight Compute prints.
_REFUSALS = {
    "ERR_NVGPUCTRPERM": installation.ADMINS_ONLY,
    "driver resource was unavailable": "Another program, such as DCGM, holds the GPU's counters.",
    "Profiling is not supported on": "The Nsight Compute on this worker does not support its GPU.",
}


def profile(
    machine: Machine, submission: Submission, calls: Sequence[Recorded], arena: Arena, turn: Turn
) -> Profile:
    """Of the last benchmark. A failure here leaves the verdict as it is."""
    problem, (trial, steps, *_) = submission.problem, calls[-1]
    policy = machine.policy_for(
        "profiler", problem, problem.spec.limits.memory_mb + _EXTRA_MEMORY_MB, on_device=True
    )
    launches = largest_launches(steps.recording)
    try:
        folder = installation.find(policy)
        if not launches:
            raise UnavailableError("The benchmark launches no kernel of the solution's own.")

        turn.be_alone()
        arguments = trial.redraw(_DRAW)
        StagedCase(arena, problem.spec, arguments)
        request = ProfileSteps(
            ncu=str(folder / "ncu"),
            language=submission.language,
            source=submission.source,
            device=machine.device.choice,
            attach=machine.attach_for("profiler", problem, arena),
            prepare=Prepare(slots=tuple(arguments.slots.values()), recording=steps.recording, cubins=()),
            steps=frozenset(launches[:MAX_PROFILED_KERNELS]),
        )
        reply = _ask(machine, policy.model_copy(update={"profiler": folder}), request, arena)
    except UnavailableError as error:
        return Profile(unavailable=str(error))

    return Profile(
        case=trial.name.removeprefix("Benchmark: "),
        kernels=tuple(sorted(reply.kernels, key=lambda kernel: -kernel.time_us)),
        omitted_kernels=len(launches) - len(request.steps),
        report_bytes=len(reply.report) if reply.report else None,
        report=reply.report,
    )


def largest_launches(recording: Recording) -> list[int]:
    """The step in which each kernel has the most threads, the largest first."""
    launches = [(number, step) for number, step in enumerate(recording.steps) if isinstance(step, Launch)]
    launches.sort(key=lambda each: -math.prod((*each[1].configuration.grid, *each[1].configuration.block)))

    largest: dict[int, int] = {}
    for number, launch in launches:
        largest.setdefault(launch.kernel, number)
    return list(largest.values())


def _ask(machine: Machine, policy: Policy, request: ProfileSteps, arena: Arena) -> Profiled:
    """When this returns, no process of the sandbox is alive."""
    seconds = machine.seconds(_SECONDS)
    deadline = time.monotonic() + seconds
    with machine.server.spawn(policy) as sandbox:
        try:
            sandbox.send(request, deadline, [arena.descriptor])
            if isinstance(reply := sandbox.receive(REPLIES, deadline), Profiled):
                return reply
        except TimeoutError:
            raise UnavailableError(f"Nsight Compute did not finish within {seconds:.3g} s.") from None
        except (SandboxEndedError, ProtocolError, GraderError) as error:
            if isinstance(error, SandboxEndedError) and error.report.breach is Breach.MEMORY:
                raise UnavailableError("Nsight Compute ran out of memory.") from None
            _log.warning("The profiler's sandbox failed: %r", error)

        # It can name the host's paths, so only the log gets it. It has the kernels' own text too.
        printed = sandbox.take_printed()

    _log.warning("Nsight Compute printed: %r", printed)
    known = (message for sign, message in _REFUSALS.items() if sign in printed)
    raise UnavailableError(next(known, "Nsight Compute failed on this worker, whose log says why."))
