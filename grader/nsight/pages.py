"""Read the figures from the two pages that `ncu --import --csv` prints."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from grader.profiles import (
    MAX_CODE_CHARACTERS,
    MAX_SASS_CHARACTERS,
    MAX_STALLED_LINES,
    MAX_STALLS,
    KernelProfile,
    Limiter,
    Occupancy,
    Stall,
    StalledLine,
    Throughput,
)

METRICS_PAGE = ("--page", "raw", "--print-units", "base")
SOURCE_PAGE = ("--page", "source", "--print-source", "cuda,sass", "--print-units", "base")

_LIMITS: dict[Limiter, str] = {
    "registers": "launch__occupancy_limit_registers",
    "shared_memory": "launch__occupancy_limit_shared_mem",
    "warps": "launch__occupancy_limit_warps",
    "blocks": "launch__occupancy_limit_blocks",
    "barriers": "launch__occupancy_limit_barriers",
}
_THROUGHPUTS = {
    "compute": "sm__throughput.avg.pct_of_peak_sustained_elapsed",
    "tensor_cores": "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed",
    "memory": "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed",
    "dram": "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
    "l2": "lts__throughput.avg.pct_of_peak_sustained_elapsed",
    "l1": "l1tex__throughput.avg.pct_of_peak_sustained_elapsed",
}
METRICS = tuple(_THROUGHPUTS.values())
"""Asked for by name, since the sections differ between versions."""

# The source page shortens the names that the rest of Nsight Compute and its manual use.
_FULL_NAMES = {
    "long_sb": "long_scoreboard",
    "short_sb": "short_scoreboard",
    "lg": "lg_throttle",
    "math": "math_pipe_throttle",
    "mio": "mio_throttle",
    "tex": "tex_throttle",
    "imc": "imc_miss",
    "no_inst": "no_instruction",
    "dispatch": "dispatch_stall",
    "sleep": "sleeping",
}

# A warp in these states has issued, or could have.
_NOT_STALLS = ("selected", "not_selected")

_LEAST_SHARE = 1


class _Instruction(NamedTuple):
    address: int
    line: int
    text: str
    samples: int
    stalls: Counter[str]


def kernel_profiles(
    names: Sequence[str], source: str, metrics_page: str, source_page: str
) -> tuple[KernelProfile, ...]:
    """`names` are those of the profiled launches, in order. Raises ValueError or KeyError for other pages."""
    _units, *launches = csv.DictReader(io.StringIO(metrics_page))
    return tuple(
        _kernel(name, source, _numbers(launch), sorted(instructions.values()))
        for name, launch, instructions in zip(names, launches, _listings(source_page), strict=True)
    )


def _kernel(
    name: str, source: str, metrics: Mapping[str, float], instructions: Sequence[_Instruction]
) -> KernelProfile:
    samples = max(1, sum(each.samples for each in instructions))
    throughputs = {
        unit: round(metrics[metric], 1) for unit, metric in _THROUGHPUTS.items() if metric in metrics
    }
    shared_bytes = sum(metrics[f"launch__shared_mem_per_block_{kind}"] for kind in ("static", "dynamic"))
    return KernelProfile(
        name=name,
        time_us=round(metrics["gpu__time_duration.sum"] / 1000, 2),
        blocks=int(metrics["launch__grid_size"]),
        threads=int(metrics["launch__block_size"]),
        registers=int(metrics["launch__registers_per_thread"]),
        shared_bytes=int(shared_bytes),
        occupancy=_occupancy(metrics),
        throughput=Throughput(**throughputs),
        stalls=_main_stalls(sum((each.stalls for each in instructions), Counter()), samples),
        lines=_stalled_lines(instructions, source, samples),
        sass=_sass(instructions, samples),
    )


def _stalled_lines(
    instructions: Sequence[_Instruction], source: str, samples: int
) -> tuple[StalledLine, ...]:
    by_line: dict[int, Counter[str]] = defaultdict(Counter)
    for instruction in instructions:
        by_line[instruction.line] += instruction.stalls

    texts = dict(enumerate(source.split("\n"), start=1))
    lines = [
        StalledLine(
            line=line,
            code=texts[line].strip()[:MAX_CODE_CHARACTERS],
            share=_share(counts.total(), samples),
            stalls=stalls,
        )
        for line, counts in by_line.items()
        if line in texts and (stalls := _main_stalls(counts, samples))
    ]
    return tuple(sorted(lines, key=lambda each: -each.share)[:MAX_STALLED_LINES])


def _main_stalls(counts: Counter[str], samples: int) -> tuple[Stall, ...]:
    stalls = (
        Stall(reason=reason, share=_share(count, samples)) for reason, count in counts.most_common(MAX_STALLS)
    )
    return tuple(stall for stall in stalls if stall.share >= _LEAST_SHARE)


def _occupancy(metrics: Mapping[str, float]) -> Occupancy:
    limits = {limiter: metrics[metric] for limiter, metric in _LIMITS.items() if metric in metrics}
    fewest = min(limits.values())
    return Occupancy(
        achieved=round(metrics["sm__warps_active.avg.pct_of_peak_sustained_active"], 1),
        theoretical=round(metrics["sm__maximum_warps_per_active_cycle_pct"], 1),
        resident_blocks=int(fewest),
        limiters=tuple(limiter for limiter, blocks in limits.items() if blocks == fewest),
        waves=round(metrics["launch__waves_per_multiprocessor"], 2),
    )


def _sass(instructions: Sequence[_Instruction], samples: int) -> str:
    rows = ["line  samples  instruction"]
    for each in instructions:
        share = f"{share}%" if (share := _share(each.samples, samples)) else ""
        rows.append(f"{each.line:4}  {share:>7}  {each.text}")

    text, ending = "\n".join(rows), "\n[The rest is in the report.]"
    if len(text) <= MAX_SASS_CHARACTERS:
        return text
    return text[: text.rfind("\n", 0, MAX_SASS_CHARACTERS - len(ending))] + ending


def _listings(page: str) -> Iterator[dict[int, _Instruction]]:
    """Each launch has a table, in which a row for a line is followed by the rows of its instructions."""
    listings: list[dict[int, _Instruction]] = []
    columns: list[str] = []
    line = 0
    for row in filter(None, csv.reader(io.StringIO(page))):
        if row[0] == "Line No":
            columns = row
            listings.append({})
        elif row[0].isdigit():
            line = int(row[0])
        elif len(row) == len(columns) and row[2].startswith("0x"):
            instruction = _instruction(line, row[2], row[3], _numbers(dict(zip(columns, row, strict=True))))
            listings[-1][instruction.address] = instruction
    return iter(listings)


def _instruction(line: int, address: str, text: str, counts: Mapping[str, float]) -> _Instruction:
    samples = int(counts["# Samples"])
    stalls = Counter[str]()
    for column, count in counts.items():
        if reason := re.fullmatch("stall_([a-z_]+)", column):
            stalls[_FULL_NAMES.get(reason[1], reason[1])] = int(count)

    # The page has no column for the wait of a wgmma, but counts it among the samples.
    stalls["warpgroup_arrive" if "GMMA" in text else "misc"] += samples - stalls.total()
    for state in _NOT_STALLS:
        del stalls[state]
    return _Instruction(int(address, 16), line, text.strip(), samples, +stalls)


def _numbers(row: Mapping[str, str]) -> dict[str, float]:
    plain = {name: text.replace(",", "") for name, text in row.items()}
    return {name: float(text) for name, text in plain.items() if text.replace(".", "", 1).isdecimal()}


def _share(count: int, samples: int) -> float:
    return round(100 * count / samples, 1)
