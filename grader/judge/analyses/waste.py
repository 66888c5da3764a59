"""The few things in a kernel's counters that matter, a sentence each.

They are ranked by a rough cost, in cycles of a multiprocessor. It only orders findings, and is never shown.
"""

import collections
from collections.abc import Iterator
from typing import NamedTuple

from grader.counters import SECTOR_BYTES, Counter, Counters, Counts, Finding, Waste

MAX_FINDINGS = 3

_CYCLES = {
    Counter.INSTRUCTIONS: 0.25,
    Counter.LOAD_SECTORS: 1,
    Counter.STORE_SECTORS: 1,
    Counter.TMA_BYTES: 1 / SECTOR_BYTES,
    Counter.WAVEFRONTS: 1,
    Counter.LOCAL_ACCESSES: 4,
    Counter.ATOMICS: 1,
    Counter.MMA_FLOPS: 1 / 2048,
    Counter.WGMMA_FLOPS: 1 / 4096,
}
_SCALAR_FLOPS_PER_CYCLE = 256

# Of the whole cost, what a finding must be able to save.
_LEAST_SHARE = 0.08

# A row that starts inside a sector wastes less than this, and that is the shape's doing.
_LEAST_EXCESS = 0.4
_LEAST_REPEATS = 16

# Beyond this, scalar arithmetic takes longer than memory does.
_FLOPS_PER_BYTE = 10

Tally = collections.Counter[Counter]


class _Candidate(NamedTuple):
    cycles: float
    kind: Waste
    predicate: str


def with_findings(counters: Counters, case: str) -> Counters:
    totals = Tally(counters.totals)
    candidates = [
        (candidate, each.line)
        for each in counters.lines
        for find in (_in_global_memory, _on_chip, _in_arithmetic)
        for candidate in find(Tally(each.counts), totals)
    ]

    # Waste of one kind is often spread over lines, of which the worst stands for all.
    savings = collections.defaultdict[Waste, float](float)
    for candidate, _ in candidates:
        savings[candidate.kind] += candidate.cycles

    worst = {each.kind: (each, line) for each, line in sorted(candidates, key=lambda pair: pair[0].cycles)}
    findings = [
        Finding(kind=kind, line=worst[kind][1], message=f"Line {worst[kind][1]} {worst[kind][0].predicate}")
        for kind in sorted(savings, key=savings.__getitem__, reverse=True)
        if savings[kind] >= _LEAST_SHARE * _cycles(totals)
    ]
    return counters.model_copy(update={"case": case, "findings": tuple(findings[:MAX_FINDINGS])})


def _cycles(counts: Counts) -> float:
    return sum(counts.get(counter, 0) * cycles for counter, cycles in _CYCLES.items())


def _in_global_memory(line: Tally, _totals: Tally) -> Iterator[_Candidate]:
    advice = "since neighbouring threads do not use neighbouring addresses."

    sectors, excess = line[Counter.LOAD_SECTORS], line[Counter.EXCESS_LOAD_SECTORS]
    if excess > _LEAST_EXCESS * sectors:
        used = _figure(line[Counter.LOAD_BYTES] / sectors)
        predicate = f"uses {used} of every 32 bytes that it fetches, {advice}"
        yield _Candidate(excess, Waste.UNCOALESCED_LOAD, predicate)

    loaded, least = line[Counter.LOAD_BYTES], line[Counter.LEAST_LOAD_BYTES]
    if loaded >= _LEAST_REPEATS * least > 0:
        predicate = (
            f"loads each byte {_figure(loaded / least)} times from global memory, where a larger tile in "
            "shared memory or registers would load it less often."
        )
        # Most of these come from a cache.
        yield _Candidate((sectors - excess) / 2, Waste.REPEATED_LOAD, predicate)

    sectors, excess = line[Counter.STORE_SECTORS], line[Counter.EXCESS_STORE_SECTORS]
    if excess > _LEAST_EXCESS * sectors:
        used = _figure(line[Counter.STORE_BYTES] / sectors)
        predicate = f"fills {used} of every 32 bytes that it sends to memory, {advice}"
        yield _Candidate(excess, Waste.UNCOALESCED_STORE, predicate)

    atomics, least = line[Counter.ATOMICS], line[Counter.LEAST_STORE_BYTES]
    if 4 * atomics >= _LEAST_REPEATS * least > 0:
        predicate = (
            f"makes {atomics:,} atomic updates to {least:,} bytes, which wait for each other unless a warp "
            "or a block first combines its own."
        )
        yield _Candidate(atomics, Waste.CONTENDED_ATOMICS, predicate)


def _on_chip(line: Tally, _totals: Tally) -> Iterator[_Candidate]:
    wavefronts, conflicts = line[Counter.WAVEFRONTS], line[Counter.BANK_CONFLICTS]
    if wavefronts > conflicts > _LEAST_EXCESS * wavefronts:
        predicate = (
            f"takes {_figure(wavefronts / (wavefronts - conflicts))} times the passes through shared memory "
            "that it needs, since threads of a warp meet in the same bank."
        )
        yield _Candidate(conflicts, Waste.BANK_CONFLICTS, predicate)

    if accesses := line[Counter.LOCAL_ACCESSES]:
        predicate = (
            "uses an array in local memory, which is as slow as global memory, since only an array with "
            "constant indices can stay in registers."
        )
        yield _Candidate(accesses * _CYCLES[Counter.LOCAL_ACCESSES], Waste.LOCAL_MEMORY, predicate)


def _in_arithmetic(line: Tally, totals: Tally) -> Iterator[_Candidate]:
    idle, instructions = line[Counter.IDLE_LANES], line[Counter.INSTRUCTIONS]
    is_mostly_idle = totals[Counter.IDLE_LANES] >= 16 * totals[Counter.INSTRUCTIONS]
    if is_mostly_idle and idle >= 16 * instructions > 0:
        predicate = f"runs with {_figure(32 - idle / instructions)} of a warp's 32 lanes, and the rest idle."
        yield _Candidate(_cycles(line) * idle / (32 * instructions), Waste.IDLE_LANES, predicate)

    flops, all_flops = line[Counter.SCALAR_FLOPS], totals[Counter.SCALAR_FLOPS]
    moved = totals[Counter.LEAST_LOAD_BYTES] + totals[Counter.LEAST_STORE_BYTES]
    uses_tensor_cores = totals[Counter.MMA_FLOPS] or totals[Counter.WGMMA_FLOPS]
    if not uses_tensor_cores and 3 * flops > all_flops and flops >= _FLOPS_PER_BYTE * moved:
        predicate = (
            f"does {flops / all_flops:.0%} of the arithmetic without tensor cores, which are many times "
            "faster if it is a matrix product."
        )
        # With them go the loads that feed it.
        cycles = max(flops / _SCALAR_FLOPS_PER_CYCLE, _cycles(line) / 4)
        yield _Candidate(cycles, Waste.NO_TENSOR_CORES, predicate)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{round(value, 1):g}"
