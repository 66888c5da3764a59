"""What the core has found, in the learner's terms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from grader.devices.protocol import DeviceError
from grader.devices.virtual import core
from grader.devices.virtual.core import Finding, Party, Trouble
from grader.messages import GUARD_BYTES, Reason, Site

# An address further than this from every buffer is not an index into the nearest.
_FARTHEST_INDEX_BYTES = 1 << 35

_NOUNS = ("load of", "store to", "atomic on")
_VERBS = ("reads", "writes", "updates")


@dataclass(frozen=True)
class Label:
    """How to speak of a buffer."""

    name: str
    """An argument's name, or a phrase."""

    element_bytes: int | None = None
    advice: str = ""
    """For a read of what nothing has written."""


class FindingError(DeviceError):
    finding: Finding


def as_error(
    finding: Finding,
    labels: Sequence[Label] = (),
    step: int | None = None,
    launch_line: int | None = None,
    leads_to: Finding | None = None,
) -> FindingError:
    """A replay gives the labels of its buffers, the step's number and line, and any stray that follows."""
    line = finding.party.line or launch_line
    reason, message = _Wording(finding, labels, line).reason_and_message(reaches_output=not leads_to)
    if leads_to:
        _, stray = _Wording(leads_to, labels, leads_to.party.line).reason_and_message()
        message += f" What is read there goes into an address, at {stray}."

    lacking = finding.detail.decode(errors="replace") if finding.trouble == Trouble.UNSUPPORTED else None
    error = FindingError(
        reason, message, line, lacking, None if step is None else _site(finding, labels, step)
    )
    error.finding = finding
    return error


def _site(finding: Finding, labels: Sequence[Label], step: int) -> Site:
    rival = tuple(finding.other.block) if finding.trouble in (Trouble.RACE, Trouble.LANE_RACE) else None
    site = Site(step=step, block=tuple(finding.party.block), rival=rival)
    if not 0 <= finding.region < len(labels) or abs(finding.offset) > _FARTHEST_INDEX_BYTES:
        return site

    offset = _first_outside(finding) if finding.trouble == Trouble.OUT_OF_BOUNDS else finding.offset
    element = offset // (labels[finding.region].element_bytes or 1)
    return site.model_copy(update={"buffer": finding.region, "element": element})


def _first_outside(finding: Finding) -> int:
    """A vector may begin inside."""
    return int(max(finding.offset, finding.extent) if finding.offset >= 0 else finding.offset)


class _Wording:
    def __init__(self, finding: Finding, labels: Sequence[Label], line: int | None) -> None:
        self._finding = finding
        self._detail: str = finding.detail.decode(errors="replace")
        self._label = self._label_of(labels)
        who = self._detail if finding.party.thread == core.NO_THREAD else _block(finding.party)
        self._place = f"line {line}, " * bool(line) + who

    def reason_and_message(self, reaches_output: bool = True) -> tuple[Reason, str]:
        place, detail, thread = self._place, self._detail, self._finding.party.thread
        match self._finding.trouble:
            case Trouble.OUT_OF_BOUNDS:
                return self._out_of_bounds()
            case Trouble.MISALIGNED:
                return Reason.MISALIGNED, (
                    f"{place}: {self._access()} needs an address that is a multiple of "
                    f"{self._finding.size} bytes"
                )
            case Trouble.RACE:
                return Reason.RACE, self._race()
            case Trouble.LANE_RACE:
                other = self._finding.other
                return Reason.RACE, (
                    f"{place}, thread {thread}: {self._access()} races with {_line(other)}, which writes it "
                    f"in thread {other.thread}. The threads of a warp need not run in step, so put "
                    "__syncwarp() between the two."
                )
            case Trouble.OPERAND_CHANGED:
                return Reason.RACE, (
                    f"{place}: this product's operands in shared memory are overwritten before its wait"
                )
            case Trouble.EARLY_ACCESS:
                return Reason.RACE, (
                    f"{place}: {self._access()} races with the launch before, which writes it. A dependent "
                    "launch must first wait, with gdc_wait() or cudaGridDependencySynchronize()."
                )
            case Trouble.UNWRITTEN_READ:
                effect = ", reaches the output" * reaches_output
                return Reason.UNWRITTEN_READ, (
                    f"{place}: {self._access()}, which nothing has written{effect}. {self._label.advice}"
                ).strip()
            case Trouble.MISSED_BARRIER:
                return Reason.MISSED_BARRIER, (
                    f"{place}: thread {thread} waits at this barrier, and other threads go round it. "
                    "Every thread of the block must reach it."
                )
            case Trouble.DEADLOCK:
                waits = f"waits here for {detail}" if detail else "loops here, and nothing changes any more"
                return Reason.DEADLOCK, f"{place}: thread {thread} {waits}, so the kernel would never end"
            case Trouble.ASSERTION:
                return Reason.ASSERTION, f"{place}, thread {thread}: the assertion failed: {detail}"
            case Trouble.ILLEGAL_INSTRUCTION:
                return Reason.DEVICE_FAULT, f"{place}: thread {thread} {detail}."
            case Trouble.UNSUPPORTED:
                return (
                    Reason.UNSUPPORTED,
                    f"The virtual GPU cannot run {detail}. This submission needs a GPU.",
                )
            case Trouble.MALFORMED:
                return Reason.UNSUPPORTED, f"The virtual GPU cannot read this PTX: {detail}."
            case Trouble.BAD_LAUNCH:
                return Reason.DEVICE_FAULT, f"The launch is refused: {detail}."
            case _:
                return Reason.MEMORY, "The kernel ran out of memory."

    def _out_of_bounds(self) -> tuple[Reason, str]:
        finding = self._finding
        distance = max(-finding.offset, finding.offset - finding.extent)
        if distance > _FARTHEST_INDEX_BYTES or finding.region == core.NO_REGION:
            return (
                Reason.WILD_ACCESS,
                f"{self._place}: {_NOUNS[finding.party.access]} an address in no tensor",
            )

        offset, width = _first_outside(finding), self._label.element_bytes
        count, unit = (finding.extent // width, "element") if width else (finding.extent, "byte")
        message = f"{self._place}: {self._access(offset)}, which has {count} {unit}{'s' * (count != 1)}"
        return Reason.OUT_OF_BOUNDS if distance < GUARD_BYTES else Reason.WILD_ACCESS, message

    def _race(self) -> str:
        own, other = self._finding.party, self._finding.other
        if list(own.block) == list(other.block):
            who, whom = f"{self._place}, warp {own.thread // 32}", f"warp {other.thread // 32}"
            advice = "No barrier lies between them."
        else:
            who, whom = self._place, _block(other)
            advice = "Blocks run in any order, so use atomics or another launch."

        deed = f"which {_VERBS[other.access]} it in {whom}"
        return f"{who}: {self._access()} races with {_line(other)}, {deed}. {advice}"

    def _access(self, offset: int | None = None) -> str:
        offset = self._finding.offset if offset is None else offset
        name, width = self._label.name, self._label.element_bytes
        if width is None:
            element = f"byte {offset} of {name}"
        else:
            element = (
                f"{name}[{offset // width}]"
                if name.isidentifier()
                else f"element {offset // width} of {name}"
            )
        return f"{_NOUNS[self._finding.party.access]} {element}"

    def _label_of(self, labels: Sequence[Label]) -> Label:
        region, name = self._finding.region, _source_name(self._detail)
        if 0 <= region < len(labels):
            return labels[int(region)]
        if region == core.SHARED_REGION:
            advice = (
                "Shared memory starts with arbitrary values, and an asynchronous copy lands only at its wait."
            )
            return Label(f"the shared array {name}" if name else "shared memory", advice=advice)
        if region == core.LOCAL_REGION:
            return Label("the thread's local memory")
        return Label(f"the variable {name}" if region == core.VARIABLE_REGION else "a tensor")


def _line(party: Party) -> str:
    return f"line {party.line}" if party.line else "another line"


def _block(party: Party) -> str:
    return f"block ({','.join(map(str, party.block))})"


def _source_name(symbol: str) -> str:
    """`_ZZ6reducePfE4tile` is `tile`: a mangled name ends with the identifier, after its length."""
    bare = re.sub(r"(_\d|E+)$", "", symbol)
    for length in re.finditer(r"(?=(\d+))", bare) if symbol.startswith("_Z") else ():
        if len(name := bare[length.start() + len(length[1]) :]) == int(length[1]):
            return name
    return symbol
