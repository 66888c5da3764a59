"""Compiles the native libraries when the package is built or installed. `python hatch_build.py` does too.

The compiler is zig's clang, from PyPI, so installing needs none on the machine.
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).parent
SOURCES = ROOT / "grader/devices/virtual/core"
LIBRARY = ROOT / "grader/devices/virtual/libcore.so"
NO_HMM = ROOT / "grader/sandbox/no_hmm.so"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "kernelgrade")

# Results must not depend on the compiler: signed overflow wraps, and only `fma` is fused.
FLAGS = (
    *("-std=c++20", "-O2", "-fPIC", "-fvisibility=hidden", "-g0", "-Wall", "-Wno-missing-braces"),
    *("-fwrapv", "-ffp-contract=off", "-fno-strict-aliasing", "-fno-math-errno", "-fno-stack-protector"),
)


def compiler(language: str = "c++") -> list[str]:
    """With AVX2 the core is about twice as fast, and then runs only on processors that have it."""
    has_avx2 = {"avx2", "fma", "f16c", "bmi2", "movbe"} <= set(Path("/proc/cpuinfo").read_text().split())
    target = f"{platform.machine()}-linux-gnu.2.28"
    processor = "x86_64_v3" if has_avx2 else "baseline"
    return [sys.executable, "-m", "ziglang", language, "-target", target, f"-mcpu={processor}"]


def fingerprint() -> str:
    """Of all that decides what is built."""
    sources = {path.relative_to(SOURCES): path.read_bytes() for path in sorted(SOURCES.rglob("*.*"))}
    inputs = sources, Path(__file__).read_bytes(), compiler()[1:], metadata.version("ziglang")
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def compile_core(library: Path) -> None:
    sources = sorted(SOURCES.rglob("*.cpp"))
    with (
        tempfile.TemporaryDirectory(dir=library.parent) as folder,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        objects = [f"{folder}/{number}.o" for number in range(len(sources))]
        commands = [
            [*compiler(), *FLAGS, "-c", source, "-o", target]
            for source, target in zip(sources, objects, strict=True)
        ]
        list(pool.map(subprocess.check_call, commands))

        linked = Path(folder, LIBRARY.name)
        subprocess.check_call([*compiler(), "-O2", "-shared", "-s", "-Wl,-z,defs", *objects, "-o", linked])
        linked.replace(library)


def build_core() -> None:
    """pip builds in a new copy of the tree each time, for which zig's own cache has nothing."""
    built = CACHE / f"core-{fingerprint()}.so"
    if not built.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        compile_core(built)

    # Moved into place, since a running worker may have the old one mapped.
    with tempfile.TemporaryDirectory(dir=LIBRARY.parent) as folder:
        Path(shutil.copy(built, folder)).replace(LIBRARY)


def build_no_hmm() -> None:
    with tempfile.TemporaryDirectory(dir=NO_HMM.parent) as folder:
        built, source = Path(folder, NO_HMM.name), NO_HMM.with_suffix(".c")
        subprocess.check_call([*compiler("cc"), "-O2", "-Wall", "-shared", "-s", source, "-o", built])
        built.replace(NO_HMM)


class CoreBuildHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build_core()
        build_no_hmm()
        build_data["artifacts"] += [each.relative_to(ROOT).as_posix() for each in (LIBRARY, NO_HMM)]
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-linux_{platform.machine()}"


if __name__ == "__main__":
    build_core()
    build_no_hmm()
