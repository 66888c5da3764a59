"""What a worker proves before it grades, for `kernelgrade doctor` to show."""

from dataclasses import dataclass
from pathlib import Path

import torch
import triton

from grader.errors import GraderError
from grader.judge.grading import Grading
from grader.judge.host import Host
from grader.judge.rejection import Rejection
from grader.judge.scorecard import Scorecard
from grader.problems import load_problem
from grader.results import Device, Mode
from grader.sandbox import landlock
from grader.sandbox.policy import Isolation, Policy
from grader.sandbox.probe import FORBIDDEN

_PROBLEM = Path(__file__).parents[1] / "triton_bridge" / "self-test"


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str
    required: bool
    """If not, it is a further layer that this host may lack."""


def describe_sandbox(policy: Policy) -> list[Check]:
    """`policy` has passed the probe, unless it has no isolation."""
    if policy.isolation is Isolation.NONE:
        return [
            Check("Sandbox", False, "turned off: submissions run with the worker's rights", required=True)
        ]

    proven = f"Landlock {landlock.abi()} and seccomp. A submission cannot {', '.join(FORBIDDEN)}"
    limits = (
        "enforced by the kernel" if policy.cgroups else "none: memory and tasks have rlimits and are polled"
    )
    return [
        Check("Sandbox", True, proven, required=True),
        Check("Namespaces", policy.isolation is Isolation.NAMESPACES, policy.isolation.value, required=False),
        Check("Cgroup", bool(policy.cgroups), limits, required=False),
    ]


def check_grading(host: Host, device: Device) -> Check:
    """Compile, run, record, replay and time a kernel in the sandbox, or raise `GraderError`."""
    problem = load_problem(_PROBLEM)
    versions = f"torch {torch.__version__} and Triton {triton.__version__}"
    try:
        mode = Mode.SUBMIT if host.gpu else Mode.RUN
        Grading(host, problem, problem.starter, Scorecard(device, mode, None)).run(mode, seed="")
    except Rejection as rejection:
        raise GraderError(
            f"The self-test kernel failed on {device.name} with {versions}: {rejection}"
        ) from None
    return Check("Kernel", True, f"a test kernel was graded on {device.name} with {versions}", required=True)
