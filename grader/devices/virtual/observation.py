"""What one run of a recording is asked to show beside its outputs: counters, the picture, and tallies."""

import collections
import ctypes
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import torch

from grader.counters import MAX_LINES, Counter, Counters, LineCounts
from grader.devices.virtual import core
from grader.devices.virtual.drawing import Drawing
from grader.devices.virtual.findings import Label
from grader.devices.virtual.origins import Origins
from grader.messages import Observed, Prepare, Replay


class Observation:
    def __init__(
        self, request: Replay, prepared: Prepare, labels: Sequence[Label], memories: Sequence[torch.Tensor]
    ) -> None:
        """`memories` are the buffers and then any further variables, as bytes."""
        tallied = {number: slot for number, slot in enumerate(prepared.slots) if slot.name in request.tallied}
        self._request = request
        self._steps = prepared.recording.steps
        self._origins = Origins(tallied, memories) if tallied else None
        self._drawing = Drawing(prepared, labels, request.site) if request.drawn else None
        self._lines = collections.defaultdict[int, collections.Counter[Counter]](collections.Counter)

    def during(self, step: int) -> AbstractContextManager[None]:
        if self._origins is None or step == len(self._steps) - 1:
            return nullcontext()
        return self._origins.following()

    def watch(self, step: int) -> core.Watch:
        watch = core.Watch(counts=self._request.counted, forgives_strays=self._request.forgiving)
        if self._drawing:
            blocks = self._drawing.blocks(step)
            watch.drawn_blocks = core.List.of((ctypes.c_uint64 * len(blocks))(*blocks))
        if self._origins:
            watch.tallied = core.List.of(self._origins.tallied)
            watch.origins = core.List.of((core.Origins * len(self._origins.table))(*self._origins.table))
        return watch

    def note(self, step: int, report: core.Report) -> None:
        for line, counts in report.lines.items():
            self._lines[line].update(counts)
        if self._drawing:
            self._drawing.note(step, report.spans)

    def observed(self) -> Observed:
        return Observed(
            most_read=self._origins.most_read if self._origins else {},
            most_read_back=self._origins.most_read_back if self._origins else 0,
            counters=self._counters() if self._request.counted else None,
            picture=self._drawing.picture() if self._drawing else None,
        )

    def _counters(self) -> Counters:
        """The line 0 has what belongs to none of the learner's."""

        def activity(line: int) -> int:
            kinds = (Counter.INSTRUCTIONS, Counter.LOAD_SECTORS, Counter.STORE_SECTORS, Counter.WAVEFRONTS)
            return sum(self._lines[line][kind] for kind in kinds)

        busiest = sorted(filter(None, self._lines), key=activity, reverse=True)[:MAX_LINES]
        return Counters(
            totals=sum(self._lines.values(), collections.Counter()),
            lines=tuple(LineCounts(line=line, counts=self._lines[line]) for line in sorted(busiest)),
        )
