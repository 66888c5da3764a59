"""A timing's parts: each kernel's time, resources and code."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from grader.messages import Resources
from grader.recording.schema import MAX_LISTING_CHARACTERS, Launch, Operator, Recording
from grader.results import KernelTime


def by_kernel(
    recording: Recording,
    times: Sequence[float],
    resources: Sequence[Resources],
    step_names: Mapping[str, str],
) -> tuple[KernelTime, ...]:
    groups: dict[int | str, list[float]] = defaultdict(list)
    shared_bytes = {}
    for step, time in zip(recording.steps, times, strict=True):
        if isinstance(step, Launch):
            groups[step.kernel].append(time)
            shared_bytes[step.kernel] = step.configuration.shared_bytes
        else:
            groups[step.label if isinstance(step, Operator) else step_names[step.kind]].append(time)

    def describe(key: int | str, launches: list[float]) -> KernelTime:
        total = round(sum(launches), 3)
        if isinstance(key, str):
            return KernelTime(name=key, launches=len(launches), time_us=total)

        kernel = recording.kernels[key]
        return KernelTime(
            name=kernel.name,
            launches=len(launches),
            time_us=total,
            registers=resources[key].registers,
            spilled_bytes=resources[key].spilled_bytes,
            shared_bytes=shared_bytes[key] + resources[key].static_shared_bytes,
            triton_ir=kernel.triton_ir,
            ptx=listing_of(kernel.symbol, recording.code[kernel.code].ptx),
        )

    return tuple(describe(key, launches) for key, launches in groups.items())


def own_share(recording: Recording, times: Sequence[float]) -> float:
    own = sum(time for step, time in zip(recording.steps, times, strict=True) if isinstance(step, Launch))
    return round(own / sum(times), 4) if own else 0.0


def listing_of(symbol: str, ptx: bytes) -> str:
    """A kernel's own part of a module, up to the next function or the debugging sections."""
    text = ptx.decode(errors="replace").replace("\0", "")
    start = text.rfind("\n", 0, max(text.rfind(f".entry {symbol}("), 0)) + 1
    own = text[start : start + MAX_LISTING_CHARACTERS]

    following = re.search(r"\n[.\w \t]{0,40}\.(?:entry|func|section)\s", own)
    own = own[: following.start()] if following else own
    return own[: own.rfind("\n}") + 2] if following or len(own) < MAX_LISTING_CHARACTERS else own
