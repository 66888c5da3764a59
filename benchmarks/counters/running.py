"""Counts each pattern, with Nsight Compute on a card or with the virtual GPU."""

import csv
import os
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import torch

from benchmarks.counters.patterns import PATTERNS
from grader.counters import Counter
from grader.devices.virtual import core
from grader.devices.virtual.module import VirtualModule
from grader.messages import GpuProperties
from grader.recording.schema import Configuration
from grader.sandbox.paths import SEARCH_PATH

KERNELS = Path(__file__).with_name("kernels.cu")
TABLE = Path(__file__).parents[2] / "tests/grader/devices/virtual/nsight.txt"

METRICS = (
    "l1tex__t_sectors_pipe_lsu.sum",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
)

# Of global and of shared memory, as in kernels.cu.
_BYTES = 32 << 10


class Row(NamedTuple):
    sectors: int
    wavefronts: int
    bank_conflicts: int


def _nvcc(folder: str, *options: str) -> Path:
    command = ["nvcc", "--std=c++20", "--generate-code=arch=compute_90a,code=sm_90a", *options, "-o", "built"]
    subprocess.run([*command, str(KERNELS)], cwd=folder, env=os.environ | {"PATH": SEARCH_PATH}, check=True)
    return Path(folder, "built")


def on_gpu() -> dict[str, Row]:
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "patterns.txt")
        listing.write_text(
            "".join(f"{each.kernel} {' '.join(map(str, each.offsets))}\n" for each in PATTERNS)
        )
        libraries = Path(shutil.which("nvcc", path=SEARCH_PATH) or "").parents[1] / "lib"
        program = _nvcc(folder, f"--library-path={libraries}")
        columns = [_measured(metric, program, listing) for metric in METRICS]

    return {pattern.name: Row(*counts) for pattern, *counts in zip(PATTERNS, *columns, strict=True)}


def _measured(metric: str, program: Path, listing: Path) -> list[int]:
    """For each launch. One metric needs one pass, and so nothing is replayed."""
    options = ["--replay-mode=application", "--cache-control=none", "--clock-control=none", "--csv"]
    command = ["ncu", *options, f"--metrics={metric}", str(program), str(listing)]
    done = subprocess.run(command, text=True, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise RuntimeError(f"Nsight Compute failed. Is the GPU in use? {done.stdout[-2000:]}")

    records = csv.DictReader(line for line in done.stdout.splitlines() if line.startswith('"'))
    return [int(each["Metric Value"].replace(",", "")) for each in records]


def write_table(card: str, rows: dict[str, Row]) -> None:
    heading = [f"# From an {card}. `python -m benchmarks.counters --write` renews it. The columns:", *METRICS]
    lines = [f"{name} {' '.join(map(str, row))}" for name, row in rows.items()]
    TABLE.write_text("\n".join(["\n# ".join(heading), *lines, ""]))


def read_table() -> dict[str, Row]:
    lines = (line.split() for line in TABLE.read_text().splitlines() if not line.startswith("#"))
    return {name: Row(*map(int, counts)) for name, *counts in lines}


def on_virtual_gpu() -> dict[str, Row]:
    with tempfile.TemporaryDirectory() as folder:
        module = VirtualModule(_nvcc(folder, "--ptx").read_bytes(), GpuProperties())

    memory, address = torch.zeros(_BYTES, dtype=torch.uint8), 1 << 40
    regions = [core.Region(address, _BYTES, memory.data_ptr())]
    rows = {}
    for pattern in PATTERNS:
        parameters = (struct.pack("<Q", address), struct.pack("<32i", *pattern.offsets))
        launch = Configuration(grid=(1, 1, 1), block=(32, 1, 1), shared_bytes=_BYTES, parameters=parameters)
        report = module.run(pattern.kernel, launch, regions, core.Watch(counts=True))
        if report.failure:
            raise RuntimeError(f"{pattern.name} fails: {core.Trouble(report.failure.trouble).name}")

        # Compiled without line numbers, all belongs to the line 0.
        counts = dict.fromkeys(Counter, 0) | report.lines[0]
        rows[pattern.name] = Row(
            sectors=counts[Counter.LOAD_SECTORS] + counts[Counter.STORE_SECTORS],
            wavefronts=counts[Counter.WAVEFRONTS],
            bank_conflicts=counts[Counter.BANK_CONFLICTS],
        )
    return rows
