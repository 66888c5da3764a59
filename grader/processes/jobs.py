"""What a sandbox can be asked to be, and the slow work that is done before any is forked."""

import contextlib

import torch

from grader.devices.virtual import core
from grader.processes import runner
from grader.processes.compiler import compile_kernels
from grader.processes.profiler import profile
from grader.processes.replayer import replay
from grader.sandbox.probe import probe
from grader.toolchains.registry import TOOLCHAINS

JOBS = {
    "probe": probe,
    "runner": runner.run,
    "replayer": replay,
    "compiler": compile_kernels,
    "profiler": profile,
}


def warm_up() -> None:
    # If libseccomp is missing, the self-test reports it.
    with contextlib.suppress(RuntimeError):
        import pyseccomp  # noqa: F401

    # A sandbox may not be able to read this package.
    core.library()

    torch.set_num_threads(1)
    for toolchain in TOOLCHAINS.values():
        toolchain.warm_up()
