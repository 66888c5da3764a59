"""What a profile's figures mean, for the terminal and the pages."""

from grader.profiles import KernelProfile, Limiter, Occupancy

# With every unit below this share of its peak, Nsight Compute too blames latency.
_BUSY_PERCENT = 60

_STALLS = {
    "barrier": "waiting for other warps at a barrier",
    "branch_resolving": "waiting for a branch's target",
    "dispatch_stall": "held back by the dispatcher",
    "drain": "waiting for its last stores before it ends",
    "imc_miss": "waiting for a parameter or a constant",
    "lg_throttle": "queuing to access global or local memory",
    "long_scoreboard": "waiting for data from global or local memory",
    "math_pipe_throttle": "queuing for a busy arithmetic unit",
    "membar": "waiting at a memory fence",
    "mio_throttle": "queuing for shared memory or a special function",
    "no_instruction": "waiting for its instructions to be fetched",
    "short_scoreboard": "waiting for shared memory or a special function",
    "sleeping": "asleep",
    "tex_throttle": "queuing for the texture unit",
    "wait": "waiting for the result of an arithmetic instruction",
    "warpgroup_arrive": "waiting for its warpgroup at a wgmma",
}
_LIMITERS: dict[Limiter, str] = {
    "registers": "registers",
    "shared_memory": "shared memory",
    "warps": "the most warps that it takes",
    "blocks": "the most blocks that it takes",
    "barriers": "barriers",
}
_UNITS = {
    "compute": "Compute",
    "tensor_cores": "Tensor cores",
    "memory": "Memory",
    "dram": "DRAM",
    "l2": "L2 cache",
    "l1": "L1 and shared",
}


def stall(reason: str) -> str:
    return _STALLS.get(reason, "stalled for another reason")


def bottleneck(kernel: KernelProfile) -> str:
    compute, memory = kernel.throughput.compute, kernel.throughput.memory
    if max(compute, memory) >= _BUSY_PERCENT:
        kind, share = ("compute", compute) if compute > memory else ("memory", memory)
        return f"Bound by {kind}, whose busiest unit runs at {share:.0f}% of its peak."

    verdict = f"Bound by latency: no unit reaches {_BUSY_PERCENT}% of its peak."
    if kernel.occupancy.waves < 0.5:
        return f"{verdict} The grid fills only {kernel.occupancy.waves:.0%} of the GPU's room for blocks."
    return f"{verdict} A warp is most often {stall(kernel.stalls[0].reason)}." if kernel.stalls else verdict


def occupancy(figures: Occupancy) -> str:
    blocks = f"{figures.resident_blocks} block{'s' * (figures.resident_blocks != 1)}"
    return (
        f"{figures.achieved:.0f}% achieved, of {figures.theoretical:.0f}% possible. A multiprocessor holds "
        f"{blocks}, limited by {' and '.join(_LIMITERS[limiter] for limiter in figures.limiters)}."
    )


def throughputs(kernel: KernelProfile) -> list[tuple[str, float]]:
    return [(_UNITS[unit], share) for unit, share in kernel.throughput if share is not None]
