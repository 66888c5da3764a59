"""The files that a job may use: what Python, the C compiler and CUDA need, and no more."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from grader.sandbox.policy import Card

# The operator's own toolkit comes before the one from PyPI, and that before Debian's older one.
_PACKAGED_TOOLKITS = [
    str(folder) for entry in sys.path if entry for folder in Path(entry).glob("nvidia/cu13/bin")
]
SEARCH_PATH = os.pathsep.join(
    ["/usr/local/cuda/bin", *_PACKAGED_TOOLKITS, "/usr/bin", "/bin", f"{sys.prefix}/bin"]
)

PACKAGE = Path(__file__).parents[1]

_ROOT = Path("/")
_SYSTEM = (
    "bin",
    "sbin",
    "lib",
    "lib64",
    "usr/bin",
    "usr/sbin",
    "usr/include",
    "usr/lib",
    "usr/lib64",
    "usr/libexec",
    "usr/local/include",
    "usr/local/lib",
    "usr/local/cuda*",
    "usr/local/nvidia",
    "etc/alternatives",
    "etc/ld.so.cache",
    "etc/nvcc.profile",
    "sys/devices/system",
)
_GPU_SYSTEM = ("sys/bus/pci", "sys/devices/pci*", "sys/module/nvidia*")

_DEVICES = ("dev/null", "dev/zero", "dev/random", "dev/urandom")
# All GPUs share these. The last is WSL2's.
_GPU_DEVICES = ("dev/nvidiactl", "dev/nvidia-uvm", "dev/dxg")

_PROC = (
    "proc/cpuinfo",
    "proc/devices",
    "proc/driver/nvidia*",
    "proc/meminfo",
    "proc/modules",
    "proc/sys/vm/mmap_min_addr",
)


def readable(gpu: bool) -> list[Path]:
    prefixes = {Path(sys.prefix), Path(sys.base_prefix)}
    python = [prefix / name for prefix in prefixes for name in ("bin", "include", "lib", "lib64")]

    # Only folders of installed packages. A checkout is on the path too, and holds the problems.
    packages = [Path(entry) for entry in sys.path if entry and any(Path(entry).glob("*.dist-info"))]

    library_path = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    driver = [Path(entry) for entry in library_path if gpu and entry and any(Path(entry).glob("libcuda.so*"))]

    system = _existing(_SYSTEM + _GPU_SYSTEM if gpu else _SYSTEM)
    return sorted({path for path in (*system, *python, *packages, *driver) if path.exists()})


def for_profiler(folder: Path) -> list[Path]:
    """Nsight Compute starts a new Python, which must import this package again."""
    return [folder, PACKAGE]


def devices(card: Card | None) -> list[Path]:
    return [*_existing(_DEVICES + _GPU_DEVICES), *card.nodes] if card else _existing(_DEVICES)


def proc_entries() -> list[Path]:
    return _existing(_PROC)


def _existing(patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(_ROOT.glob(pattern))]
