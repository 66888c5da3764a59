"""All that the judge and the processes know of a language. docs/architecture.md shows how to add one."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

import torch

from grader.devices.protocol import SandboxDevice
from grader.messages import Assemble, Call, Compile, Compiling, Load, Needed
from grader.problems.spec import Feature
from grader.recording.recorder import Recorder

Fetch = Callable[[Needed | Compiling], bytes | None]
"""Asks the judge's compilers for a kernel. None means that the caller must compile it itself."""


class SubmissionError(Exception):
    """The source is not a program with a `solve`."""

    def __init__(self, message: str, line: int | None = None, compiler_output: str = "") -> None:
        super().__init__(message)
        self.line = line or None
        self.compiler_output = compiler_output


class SolveError(Exception):
    """A failure in compiled code, which has no Python frames to tell its line."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class ReturnError(Exception):
    """What `solve` has returned cannot be the outputs."""


class Solution(Protocol):
    """A loaded source, in the runner."""

    def call(self, request: Call, arguments: Sequence[object], recorder: Recorder) -> None:
        """Call `solve`. Tell the recorder of each step, and carry it out on the device."""

    def line(self) -> int | None:
        """Where in the source the call is now."""

    def address_of(self, storage: torch.UntypedStorage) -> int:
        """As the source knows it."""


class Toolchain(Protocol):
    # For the judge

    @property
    def self_test(self) -> Path:
        """A problem whose starter is right."""

    @property
    def step_names(self) -> Mapping[str, str]:
        """What a learner calls a fill and a copy."""

    @property
    def compiles_ahead(self) -> bool:
        """Whether it compiles during calls, through `Fetch`, so that scouts are of use."""

    def missing(self) -> str | None:
        """What this host lacks."""

    def features(self, files: Mapping[str, bytes]) -> frozenset[Feature]:
        """What a rule can require of a kernel, from the files that `compile` made, by their suffixes."""

    # For the fork server

    def warm_up(self) -> None:
        """Do once what would cost every job time. Must start neither CUDA nor a thread."""

    # For the runner

    def load(self, request: Load, device: SandboxDevice, fetch: Fetch) -> Solution: ...

    def refusal(self, error: BaseException, source: str) -> SubmissionError | None:
        """If the error, which came out of a call, is its compiler's."""

    # For a compiler, which runs no code of the learner's

    def compile(self, request: Compile) -> bytes:
        """A zip archive, with a .ptx file and the .cubin file made from it."""

    def assemble(self, request: Assemble) -> bytes | None:
        """A cubin, or None if the PTX is refused."""
