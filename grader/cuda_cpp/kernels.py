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
        entry = re.search(
            rf"^[^\n]*\.entry {re.escape(symbol)}\(.*?^}}\n\n",
            self._build.ptx + "\n",
            re.MULTILINE | re.DOTALL,
        )
        listing = entry.group()[:MAX_LISTING_CHARACTERS] if entry and with_listing else None
        return Kernel(name=_readable(symbol), symbol=symbol, cubin=self._build.cubin, ptx=listing)

    def parameter_sizes(self, symbol: str) -> list[int]:
        return parameter_sizes(load_function(symbol, self._build.cubin))

    def run(self, symbol: str, call: GpuCall) -> None:
        """Wait for the kernel too, so that a fault is reported on the line that launched it."""
        as_given = call.model_copy(update={"pointers": ()})
        KernelLaunch(load_function(symbol, self._build.cubin), as_given, buffers=())()
        checked(driver.cuCtxSynchronize())


@cache
def _readable(symbol: str) -> str:
    """`_Z5scaleILi4EEvPf` is `scale<4>`."""
    done = subprocess.run(["c++filt", "--no-params", symbol], capture_output=True, text=True, check=False)
    return (done.stdout.strip().replace("(anonymous namespace)::", "") or symbol)[:200]
