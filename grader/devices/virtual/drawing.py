"""Makes the picture from the core's spans, within the picture's limits."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from grader import picture
from grader.devices.virtual import core
from grader.devices.virtual.findings import Label
from grader.messages import Prepare, Site
from grader.picture import Block, DrawnLaunch, DrawnProgram, DrawnTensor, Fault, Picture, Span
from grader.recording.schema import Launch

_ACCESSES: tuple[picture.Access, ...] = ("read", "write", "atomic")

# The last programs meet the ragged edge.
_LAST_PROGRAMS = 4


class _Sketch(NamedTuple):
    number: int
    launch: Launch
    programs: dict[int, list[core.Span]]
    """By the block's number, the most wanted first."""


class Drawing:
    def __init__(self, prepared: Prepare, labels: Sequence[Label], site: Site | None) -> None:
        self._prepared = prepared
        self._labels = labels
        self._site = site

        steps = prepared.recording.steps
        launches = [(at, step) for at, step in enumerate(steps) if isinstance(step, Launch)]
        ranked = sorted(enumerate(launches, 1), key=lambda each: not site or each[1][0] != site.step)
        self._sketches = {
            at: _Sketch(number, launch, {block: [] for block in self._wanted_blocks(at, launch)})
            for number, (at, launch) in ranked[: picture.MAX_LAUNCHES]
        }
        self._reached: set[int] = set()

    def blocks(self, step: int) -> list[int]:
        return sorted(self._sketches[step].programs) if step in self._sketches else []

    def note(self, step: int, spans: Sequence[core.Span]) -> None:
        self._reached.add(step)
        for span in spans:
            self._sketches[step].programs[span.block].append(span)

    def picture(self) -> Picture:
        sketches = [sketch for step, sketch in self._sketches.items() if step in self._reached]
        touched = (span.buffer for each in sketches for spans in each.programs.values() for span in spans)
        faulty = [self._site.buffer] if self._site and self._site.buffer is not None else []
        wanted = dict.fromkeys((*faulty, *range(len(self._prepared.slots)), *touched))
        buffers = sorted(itertools.islice(wanted, picture.MAX_TENSORS))

        programs = _programs_that_fit(sketches, buffers)
        launches = [
            DrawnLaunch(
                number=number,
                kernel=self._prepared.recording.kernels[launch.kernel].name,
                grid=launch.configuration.grid,
                programs=tuple(sorted(programs[number], key=lambda program: program.block[::-1])),
            )
            for number, launch, _ in sorted(sketches, key=lambda sketch: sketch.number)
            if programs[number]
        ]
        return Picture(
            tensors=tuple(map(self._tensor, buffers)),
            launches=tuple(launches),
            launch_count=len(self._prepared.recording.launches),
            fault=self._fault(buffers),
        )

    def _wanted_blocks(self, step: int, launch: Launch) -> list[int]:
        (width, height, _), site = launch.configuration.grid, self._site
        blocks = range(math.prod(launch.configuration.grid))
        parties = (site.block, site.rival or site.block) if site and site.step == step else ()

        faulty = [x + width * (y + height * z) for x, y, z in parties]
        ranked = (*faulty, *blocks[:2], *blocks[-_LAST_PROGRAMS:], *blocks[: picture.MAX_PROGRAMS])
        return list(dict.fromkeys(ranked))[: picture.MAX_PROGRAMS]

    def _tensor(self, buffer: int) -> DrawnTensor:
        slots, label = self._prepared.slots, self._labels[buffer]
        if buffer < len(slots):
            return DrawnTensor(name=label.name[:200], shape=slots[buffer].shape)

        size, width = self._prepared.recording.scratch[buffer - len(slots)].size, label.element_bytes
        return DrawnTensor(
            name=label.name, shape=(size // (width or 1),), unit="element" if width else "byte"
        )

    def _fault(self, buffers: list[int]) -> Fault | None:
        if (site := self._site) is None or site.step not in self._sketches:
            return None

        fault = Fault(launch=self._sketches[site.step].number, block=site.block, rival=site.rival)
        if site.buffer is None:
            return fault
        return fault.model_copy(update={"tensor": buffers.index(site.buffer), "element": site.element})


def _programs_that_fit(sketches: Sequence[_Sketch], buffers: list[int]) -> dict[int, list[DrawnProgram]]:
    """For each launch. They take turns, and each gets its first two, if need be in part."""
    drawn: dict[int, list[DrawnProgram]] = {sketch.number: [] for sketch in sketches}
    turns = [(rank, sketch, block) for sketch in sketches for rank, block in enumerate(sketch.programs)]
    room = picture.MAX_SPANS
    for rank, (number, launch, programs), block in sorted(turns, key=lambda turn: turn[0]):
        whole = [span for span in programs[block] if span.count and span.buffer in buffers]
        share = picture.MAX_SPANS // (2 * len(sketches))
        spans = [_span(span, buffers) for span in (_fair_share(whole, share) if rank < 2 else whole)]
        if rank < 2 and _weight(spans) > share:
            most = share // len(spans) * picture.RUNS_PER_SPAN
            spans = [span._replace(runs=min(span.runs, most)) for span in spans]
        if (room := room - max(_weight(spans), 1)) < 0:
            break

        drawn[number].append(
            DrawnProgram(
                block=_block(block, launch.configuration.grid),
                spans=tuple(spans),
                is_partial=len(spans) < len(programs[block])
                or sum(span.runs for span in spans) < sum(span.count for span in whole),
            )
        )
    return drawn


def _weight(spans: list[Span]) -> int:
    return sum(math.ceil(span.runs / picture.RUNS_PER_SPAN) for span in spans)


def _fair_share(spans: list[core.Span], most: int) -> list[core.Span]:
    """So that a scattered read leaves room for the writes."""
    groups = [list(group) for _, group in itertools.groupby(spans, lambda span: (span.buffer, span.access))]
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*groups))
    return [span for span in in_turn if span is not None][:most]


def _span(span: core.Span, buffers: list[int]) -> Span:
    access = _ACCESSES[span.access]
    return Span(buffers.index(span.buffer), access, span.first, span.length, span.stride, span.count)


def _block(number: int, grid: Block) -> Block:
    return number % grid[0], number // grid[0] % grid[1], number // (grid[0] * grid[1])
