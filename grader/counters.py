"""What the virtual GPU counts for each line of a kernel. docs/counters.md defines each count."""

from enum import StrEnum, auto
from typing import Annotated

from pydantic import Field

from grader.frozen import Frozen

MAX_LINES = 150
SECTOR_BYTES = 32


class Counter(StrEnum):
    """In the order of `LineCounts` in the core's counters.h."""

    INSTRUCTIONS = auto()
    IDLE_LANES = auto()
    LOAD_REQUESTS = auto()
    LOAD_SECTORS = auto()
    EXCESS_LOAD_SECTORS = auto()
    LOAD_BYTES = auto()
    LEAST_LOAD_BYTES = auto()
    STORE_REQUESTS = auto()
    STORE_SECTORS = auto()
    EXCESS_STORE_SECTORS = auto()
    STORE_BYTES = auto()
    LEAST_STORE_BYTES = auto()
    TMA_BYTES = auto()
    SHARED_LOADS = auto()
    SHARED_LOAD_BYTES = auto()
    SHARED_STORES = auto()
    WAVEFRONTS = auto()
    BANK_CONFLICTS = auto()
    LOCAL_ACCESSES = auto()
    ATOMICS = auto()
    SHUFFLES = auto()
    SCALAR_FLOPS = auto()
    MMA_FLOPS = auto()
    WGMMA_FLOPS = auto()

    @property
    def phrase(self) -> str:
        return _PHRASES[self]


_PHRASES = {
    Counter.INSTRUCTIONS: "instructions run by warps",
    Counter.IDLE_LANES: "idle lanes",
    Counter.LOAD_REQUESTS: "requests to load from global memory",
    Counter.LOAD_SECTORS: "sectors loaded from global memory",
    Counter.EXCESS_LOAD_SECTORS: "sectors loaded beyond what coalesced requests need",
    Counter.LOAD_BYTES: "bytes loaded from global memory",
    Counter.LEAST_LOAD_BYTES: "different bytes loaded",
    Counter.STORE_REQUESTS: "requests to store to global memory",
    Counter.STORE_SECTORS: "sectors stored to global memory",
    Counter.EXCESS_STORE_SECTORS: "sectors stored beyond what coalesced requests need",
    Counter.STORE_BYTES: "bytes stored to global memory",
    Counter.LEAST_STORE_BYTES: "different bytes stored",
    Counter.TMA_BYTES: "bytes moved by TMA",
    Counter.SHARED_LOADS: "requests to load from shared memory",
    Counter.SHARED_LOAD_BYTES: "bytes that threads load from shared memory",
    Counter.SHARED_STORES: "requests to store to shared memory",
    Counter.WAVEFRONTS: "wavefronts of shared memory",
    Counter.BANK_CONFLICTS: "bank conflicts",
    Counter.LOCAL_ACCESSES: "requests to local memory",
    Counter.ATOMICS: "atomic operations",
    Counter.SHUFFLES: "warp shuffles",
    Counter.SCALAR_FLOPS: "scalar floating-point operations",
    Counter.MMA_FLOPS: "operations by mma and wmma",
    Counter.WGMMA_FLOPS: "operations by wgmma",
}

Counts = dict[Counter, Annotated[int, Field(ge=0, lt=1 << 63)]]
"""What is missing is 0."""


class LineCounts(Frozen):
    line: Annotated[int, Field(ge=1, le=1 << 20)]
    counts: Counts


class Waste(StrEnum):
    UNCOALESCED_LOAD = auto()
    UNCOALESCED_STORE = auto()
    REPEATED_LOAD = auto()
    BANK_CONFLICTS = auto()
    IDLE_LANES = auto()
    CONTENDED_ATOMICS = auto()
    LOCAL_MEMORY = auto()
    NO_TENSOR_CORES = auto()


class Finding(Frozen):
    kind: Waste
    line: int
    message: str


class Counters(Frozen):
    """Of one call of `solve`, over all of its launches."""

    case: str = ""
    totals: Counts
    lines: Annotated[tuple[LineCounts, ...], Field(max_length=MAX_LINES)]
    """In order. Of a very long source, the busiest."""

    findings: tuple[Finding, ...] = ()
    """At most three, the costliest first."""
