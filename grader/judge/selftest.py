"""What a worker proves before it grades, for `kernelgrade doctor` to show."""

from dataclasses import dataclass

import torch
import triton

from grader.errors import GraderError
from grader.judge import pipeline
from grader.judge.machine import Machine
from grader.judge.rejection import Rejection
from grader.judge.scorecard import Scorecard
from grader.judge.submission import Submission
from grader.languages import Language
from grader.nsight import installation
from grader.problems import load_problem
from grader.results import Mode, Timing
from grader.sandbox import landlock
from grader.sandbox.policy import Isolation, Policy
from grader.sandbox.probe import FORBIDDEN
from grader.toolchains.registry import TOOLCHAINS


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


def check_grading(machine: Machine) -> list[Check]:
    """Compile, record and replay a kernel in the sandbox, and on a GPU time it, or raise `GraderError`."""
    setting = (
        f"{machine.device.description.name} with torch {torch.__version__} and Triton {triton.__version__}"
    )
    try:
        timing = _grade_starter(machine, Language.TRITON)
    except (Rejection, RuntimeError, OSError) as error:
        raise GraderError(f"The self-test kernel failed on {setting}: {error}") from None

    kernel = Check("Kernel", True, f"a test kernel was graded on {setting}", required=True)
    if timing is None or not timing.clock_exposed:
        return [kernel]

    advice = "Load the module nvidia-uvm with uvm_ats_mode=0 and uvm_disable_hmm=1"
    detail = f"no time will be ranked, since {timing.why_unranked}. {advice}"
    return [kernel, Check("Clock", False, detail, required=False)]


def check_language(machine: Machine, language: Language) -> Check:
    """A host that fails this still grades the other languages."""
    if missing := TOOLCHAINS[language].missing():
        return Check(language.label, False, f"needs {missing}", required=False)

    try:
        _grade_starter(machine, language)
    except Rejection as rejection:
        return Check(language.label, False, f"the test kernel failed: {rejection}", required=False)
    return Check(language.label, True, "a test kernel was built and graded", required=False)


def check_profiler(policy: Policy) -> Check:
    try:
        return Check("Profiler", True, f"Nsight Compute in {installation.find(policy)}", required=False)
    except installation.UnavailableError as error:
        return Check("Profiler", False, str(error), required=False)


def _grade_starter(machine: Machine, language: Language) -> Timing | None:
    problem = load_problem(TOOLCHAINS[language].self_test)
    card = Scorecard(machine.device.description, Mode.SUBMIT, None)
    return pipeline.grade(
        machine, Submission(problem, problem.starter, language, wants_lessons=False), card, seed=""
    )
