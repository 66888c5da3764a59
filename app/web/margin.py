"""A line's counters in words: a label for the editor's margin, and the details behind it."""

import collections
from collections.abc import Iterator
from typing import TypedDict

from app.web.formats import byte_size, counted
from grader.counters import Counter, Counters, Waste

Tally = collections.Counter[Counter]

_LANES = 32


class Note(TypedDict):
    line: int
    label: str
    details: list[str]
    is_finding: bool


def margin_notes(counters: Counters) -> list[Note]:
    """For the lines that touch memory, compute, or are named by a finding."""
    kinds = {finding.line: finding.kind for finding in reversed(counters.findings)}
    notes = []
    for each in counters.lines:
        line = Tally(each.counts)
        parts = [*_traffic(line), *_on_chip(line), *_arithmetic(line)]
        if parts or each.line in kinds:
            parts += _lanes(line)
            label = next((label for kind, label, _ in parts if kind and kind is kinds.get(each.line)), None)
            details = [detail for *_, detail in parts]
            notes.append(
                Note(
                    line=each.line, label=label or parts[0][1], details=details, is_finding=each.line in kinds
                )
            )
    return notes


Part = tuple[Waste | None, str, str]
"""The finding that it would bear out, a label, and a sentence."""


def _traffic(line: Tally) -> Iterator[Part]:
    if atomics := line[Counter.ATOMICS]:
        yield Waste.CONTENDED_ATOMICS, "atomics", f"{counted(atomics, 'atomic operation')}."
    if moved := line[Counter.TMA_BYTES]:
        yield None, "TMA", f"TMA moves {byte_size(moved)}."

    for way, kind in (("load", Waste.UNCOALESCED_LOAD), ("store", Waste.UNCOALESCED_STORE)):
        moved, least = line[Counter(f"{way}_bytes")], line[Counter(f"least_{way}_bytes")]
        if requests := line[Counter(f"{way}_requests")]:
            sectors = line[Counter(f"{way}_sectors")]
            label = counted(_mean(sectors, requests), "sector")
            needed = _mean(sectors - line[Counter(f"excess_{way}_sectors")], requests)
            yield (
                kind,
                label,
                f"{counted(requests, f'global {way}')} of {label} each, where {needed:g} would do.",
            )
        if moved and least:
            yield (
                Waste.REPEATED_LOAD if way == "load" else None,
                f"{_mean(moved, least):g}× {way}s",
                f"It {way}s {byte_size(moved)}, of which {byte_size(least)} are different bytes.",
            )


def _on_chip(line: Tally) -> Iterator[Part]:
    if wavefronts := line[Counter.WAVEFRONTS]:
        requests = counted(line[Counter.SHARED_LOADS] + line[Counter.SHARED_STORES], "shared request")
        conflicts = line[Counter.BANK_CONFLICTS]
        ways = _mean(wavefronts, max(wavefronts - conflicts, 1))
        yield (
            Waste.BANK_CONFLICTS,
            f"{ways:g}-way" if ways > 1 else "shared",
            f"{requests} in {counted(wavefronts, 'wavefront')}, with {counted(conflicts, 'bank conflict')}.",
        )
    if accesses := line[Counter.LOCAL_ACCESSES]:
        yield Waste.LOCAL_MEMORY, "local", f"{counted(accesses, 'request')} to local memory."
    if shuffles := line[Counter.SHUFFLES]:
        yield None, "shuffles", f"{counted(shuffles, 'shuffle')}."


def _arithmetic(line: Tally) -> Iterator[Part]:
    for label, counter in (("wgmma", Counter.WGMMA_FLOPS), ("mma", Counter.MMA_FLOPS)):
        if flops := line[counter]:
            yield None, label, f"{counted(flops, 'operation')} on tensor cores, by {label}."
    if flops := line[Counter.SCALAR_FLOPS]:
        yield Waste.NO_TENSOR_CORES, "scalar", f"{counted(flops, 'scalar floating-point operation')}."


def _lanes(line: Tally) -> Iterator[Part]:
    if idle := line[Counter.IDLE_LANES]:
        instructions = line[Counter.INSTRUCTIONS]
        lanes = _mean(_LANES * instructions - idle, instructions)
        yield Waste.IDLE_LANES, counted(lanes, "lane"), f"On average {lanes:g} of 32 lanes take part."


def _mean(total: int, count: int) -> float:
    return round(total / count, 0 if total >= 10 * count else 1)
