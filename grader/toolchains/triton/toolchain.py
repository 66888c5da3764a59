"""Triton, as the judge and the processes see it."""

import importlib
import re
from collections.abc import Mapping
from pathlib import Path

import torch
import triton
from triton.backends.nvidia.compiler import CUDABackend
from triton.runtime import autotuner, cache

from grader.devices.protocol import SandboxDevice
from grader.messages import Assemble, Compile, GpuProperties, Load
from grader.problems.spec import Feature
from grader.recording.recorder import Recorder
from grader.toolchains.protocol import Fetch, SubmissionError
from grader.toolchains.triton import split_compiler
from grader.toolchains.triton.assembler import use_newer_assembler
from grader.toolchains.triton.refusals import compile_refusal
from grader.toolchains.triton.solution import TritonSolution
from grader.toolchains.triton.torch_watch import Allowance, watching_torch

# Anchored, since names and paths in the IR's strings are the learner's.
_BLOCK_ACCESS = re.compile(
    rb'^ *(%\S+ = )?tt\.(load|store|descriptor_\w+) [^"\n]*!tt\.(ptr<tensor<|tensordesc<)', re.MULTILINE
)
_TENSOR_COPY = re.compile(rb"^[ \t]*(@\S+ )?cp\.(reduce\.)?async\.bulk\.tensor\.", re.MULTILINE)


class TritonToolchain:
    self_test = Path(__file__).with_name("self-test")
    step_names = {"fill": "torch fill", "copy": "torch copy"}  # noqa: RUF012
    compiles_ahead = True

    def missing(self) -> None:
        """Triton brings its own compilers."""

    def features(self, files: Mapping[str, bytes]) -> frozenset[Feature]:
        """The IR before any pass shows what this specialisation does. For Gluon there is only PTX."""
        is_used = _BLOCK_ACCESS.search(files.get("source", b"")) or _TENSOR_COPY.search(files["ptx"])
        return frozenset(["block_pointers"] if is_used else [])

    def warm_up(self) -> None:
        use_newer_assembler()

        # Triton would hash its own 460 MB, to keep its versions apart in a cache. A sandbox's begins empty.
        cache.triton_key = autotuner.triton_key = lambda: triton.__version__

        with watching_torch(Recorder((), lambda: None), Allowance()):
            repr(torch.zeros(2) + 1)

        # Triton would import this, and all of Gluon with it, at each sandbox's first kernel.
        importlib.import_module("triton.compiler.code_generator")
        CUDABackend(split_compiler.target_for(GpuProperties().capability)).hash()

    def load(self, request: Load, device: SandboxDevice, fetch: Fetch) -> TritonSolution:
        return TritonSolution(request, device, fetch)

    def refusal(self, error: BaseException, source: str) -> SubmissionError | None:
        return compile_refusal(error, source)

    def compile(self, request: Compile) -> bytes:
        return split_compiler.second_half(request)

    def assemble(self, request: Assemble) -> bytes | None:
        return split_compiler.assemble(request)
