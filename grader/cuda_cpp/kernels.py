"""A built solution's kernels, run through the driver just as the replayer will run them."""

import re
import subprocess
from functools import cache

from cuda.bindings import driver

from grader.cuda_cpp.compiler import Build
from grader.devices.cuda import checked, parameter_sizes
from grader.devices.launch import KernelLaunch, load_function
from grader.recording import MAX_LISTING_CHARACTERS, GpuCall, Kernel


class Kernels:
    def __init__(self, build: Build) -> None:
        self._build = build

    def describe(self, symbol: str, *, with_listing: bool) -> Kernel:
        listing = _entry_of(symbol, self._build.ptx)[:MAX_LISTING_CHARACTERS] if with_listing else None
        return Kernel(name=_readable(symbol), symbol=symbol, cubin=self._build.cubin, ptx=listing)

    def parameter_sizes(self, symbol: str) -> list[int]:
        return parameter_sizes(load_function(symbol, self._build.cubin))

    def run(self, symbol: str, call: GpuCall) -> None:
        """Wait for the kernel too, so that a fault is reported on the line that launched it."""
        as_given = call.model_copy(update={"pointers": ()})
        KernelLaunch(load_function(symbol, self._build.cubin), as_given, buffers=())()
        checked(driver.cuCtxSynchronize())


def _entry_of(symbol: str, ptx: str) -> str:
    """A kernel's own part of a module, which ends with the last brace before the next function."""
    functions = re.split(r"^(?=[.\w ]*\.(?:entry|func) )", ptx, flags=re.MULTILINE)
    own = next((text for text in reversed(functions) if f".entry {symbol}(" in text), "")
    return own[: own.rfind("\n}") + 2]


@cache
def _readable(symbol: str) -> str:
    """`_Z5scaleILi4EEvPf` is `scale<4>`."""
    done = subprocess.run(["c++filt", "--no-params", symbol], capture_output=True, text=True, check=False)
    return (done.stdout.strip().replace("(anonymous namespace)::", "") or symbol)[:200]
