"""What a worker proves before it grades, for `kernelgrade doctor` to show."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import torch
import triton

from grader.errors import GraderError
from grader.judge.grading import Grading
from grader.judge.host import Host
from grader.judge.rejection import Rejection
from grader.judge.scorecard import Scorecard
from grader.languages import Language
from grader.problems import load_problem
from grader.results import Device, Mode
from grader.sandbox import landlock
from grader.sandbox.client import SEARCH_PATH
from grader.sandbox.policy import Isolation, Policy
from grader.sandbox.probe import FORBIDDEN

_TRITON_PROBLEM = Path(__file__).parents[1] / "triton_bridge" / "self-test"
_CUDA_PROBLEM = Path(__file__).parents[1] / "cuda_cpp" / "self-test"
SELF_TEST_PROBLEMS = (_TRITON_PROBLEM, _CUDA_PROBLEM)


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
    versions = f"torch {torch.__version__} and Triton {triton.__version__}"
    try:
        _grade_starter(_TRITON_PROBLEM, host, device)
    except (Rejection, RuntimeError, OSError) as error:
        raise GraderError(f"The self-test kernel failed on {device.name} with {versions}: {error}") from None
    return Check("Kernel", True, f"a test kernel was graded on {device.name} with {versions}", required=True)


def check_cuda_cpp(host: Host, device: Device) -> Check:
    """A host that fails this still grades Triton."""

    def outcome(passed: bool, detail: str) -> Check:
        return Check(Language.CUDA.label, passed, detail, required=False)

    if host.gpu is None:
        return outcome(False, "needs a GPU")
    if (nvcc := shutil.which("nvcc", path=SEARCH_PATH)) is None:
        return outcome(False, "needs nvcc, in /usr/local/cuda/bin or /usr/bin")

    try:
        _grade_starter(_CUDA_PROBLEM, host, device)
    except Rejection as rejection:
        return outcome(False, f"the test kernel failed with {nvcc}: {rejection}")
    return outcome(True, f"a test kernel was built with {nvcc} and graded")


def _grade_starter(folder: Path, host: Host, device: Device) -> None:
    problem = load_problem(folder)
    mode = Mode.SUBMIT if host.gpu else Mode.RUN
    card = Scorecard(device, mode, None)
    Grading(host, problem, problem.starter, problem.languages[0], card).run(mode, seed="")
