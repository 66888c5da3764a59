"""A recording on the virtual GPU, run with every check."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial

import numpy as np
import torch

from grader.devices.arena import Arena
from grader.devices.operators import operate
from grader.devices.protocol import Action, DeviceError
from grader.devices.replay import (
    configuration_of,
    movement,
    restore_variables,
    static_memory,
    table_of,
    variable_of,
)
from grader.devices.virtual import core
from grader.devices.virtual.core import Trouble
from grader.devices.virtual.findings import as_error
from grader.devices.virtual.layout import address_of, addresses_of, labels_of
from grader.devices.virtual.module import VirtualModule
from grader.devices.virtual.observation import Observation
from grader.devices.virtual.stopwatch import microseconds
from grader.devices.virtual.suspicions import (
    Found,
    Outcome,
    RacingLoads,
    drops_racing_loads,
    fault_of,
    origin_of_non_finite,
)
from grader.devices.virtual.written import note_copied, note_written, unwritten_reads
from grader.messages import Lap, Prepare, Replay, Replayed
from grader.recording.recorder import SCRATCH_POISON
from grader.recording.schema import Copy, Launch, Operator, Step

_Suspicions = dict[tuple[int, int], Found]
"""By kind and line."""


class VirtualProgram:
    def __init__(self, request: Prepare, arena: Arena, load: Callable[[bytes], VirtualModule]) -> None:
        self._prepared = request
        self._recording = recording = request.recording
        self._slots = request.slots
        self._arena = arena
        self.modules = [load(code.ptx) for code in recording.code]

        self._scratch = [
            variable_of(each, self.modules) if each.variable else torch.empty(each.size, dtype=torch.uint8)
            for each in recording.scratch
        ]
        self._addresses = addresses_of(request.slots, recording, self.modules)
        self._labels = labels_of(request.slots, recording)

    def anticipate(self, request: Replay) -> None:
        """There is nothing to build."""

    def steps(self) -> tuple[Sequence[torch.Tensor], Sequence[Action]]:
        self._begin(Replay())
        return self._scratch, self._actions({}, None, checked=False)

    def run(self, request: Replay) -> Replayed:
        self._begin(request)
        memories = [*self._arguments, *self._scratch, *static_memory(self._recording, self.modules)]
        observation = Observation(request, self._prepared, self._labels, memories)
        if not request.checked:
            sample = {"sampled": request.sampled, "sample_seed": request.sample_seed}
            failure, _ = self._run({}, observation, checked=False, **sample)
            if failure and not request.forgiving:
                raise failure
            return Replayed(observed=observation.observed())

        variables = [memory for module in self.modules for memory in module.variables.values()]
        self._start = [(memory, memory.clone()) for memory in (*self._arguments, *variables)]

        outcome, times = self._checked(observation, watches_floats=request.trace)
        if drops_racing_loads(outcome, self._rerun):
            self._restart()
            self._doubts_loads = True
            observation = Observation(request, self._prepared, self._labels, memories)
            outcome, times = self._checked(observation, watches_floats=request.trace)

        end = [(memory, memory.clone()) for memory, _ in self._start] if outcome.suspicions else []
        if fault := fault_of(outcome, self._rerun, partial(self._rerun, reversed=not request.reordered)):
            raise self._error(fault)

        origin = origin_of_non_finite(outcome, self._rerun)
        for memory, contents in end:
            memory.copy_(contents)

        lap = Lap(whole_us=sum(times), steps_us=tuple(times)) if request.timed else None
        return Replayed(lap=lap, non_finite=origin, observed=observation.observed())

    def _begin(self, request: Replay) -> None:
        restore_variables(self.modules)
        self._arguments = [
            self._arena.bytes_at(slot.offset + request.shift, slot.size) for slot in self._slots
        ]
        self._reversed = request.reordered
        self._free = request.free
        self._doubts_loads = False
        self._racing: RacingLoads = {}
        self._spoiled: RacingLoads = {}

    def _error(self, found: Found) -> DeviceError:
        line = self._recording.steps[found.step].line
        return as_error(found.finding, self._labels, found.step, line, found.leads_to)

    def _rerun(self, spoiled: RacingLoads | None = None, **options: int) -> Outcome:
        self._restart(spoiled)
        return self._checked(None, **options)[0]

    def _restart(self, spoiled: RacingLoads | None = None) -> None:
        self._racing, self._spoiled = {}, spoiled or {}
        for memory, contents in self._start:
            memory.copy_(contents)

    def _checked(self, observation: Observation | None, **options: int) -> tuple[Outcome, list[float]]:
        suspicions: _Suspicions = {}
        failure, times = self._run(suspicions, observation, checked=True, **options)
        outputs = self._outputs() if suspicions or observation is None else []
        return Outcome(failure, list(suspicions.values()), outputs, self._racing), times

    def _outputs(self) -> list[torch.Tensor]:
        """With 0 in each free element."""
        outputs = []
        for memory, slot in zip(self._arguments, self._slots, strict=True):
            if slot.role != "in" and slot.size:
                dtype, copy = getattr(torch, slot.dtype), memory.clone()
                elements, bits = copy.view(-1, dtype.itemsize), bytes.fromhex(self._free.get(slot.name, ""))
                if bits:
                    is_free = np.unpackbits(np.frombuffer(bits, np.uint8), count=len(elements))
                    elements[torch.from_numpy(is_free).bool()] = 0
                outputs.append(copy.view(dtype))
        return outputs

    def _run(
        self, suspicions: _Suspicions, observation: Observation | None, **options: int
    ) -> tuple[DeviceError | None, list[float]]:
        """Return what has ended the run early, and each step's time."""
        times = []
        for number, action in enumerate(self._actions(suspicions, observation, **options)):
            try:
                with observation.during(number) if observation else nullcontext():
                    times.append(microseconds(action))
            except DeviceError as error:
                return error, times
        return None, times

    def _actions(
        self, suspicions: _Suspicions, observation: Observation | None, **options: int
    ) -> list[Action]:
        steps, buffers = self._recording.steps, [*self._arguments, *self._scratch]
        states = list(self._fresh_states(bool(options["checked"])))
        regions = list(self._regions(buffers, states))
        settings = {"reversed": self._reversed, "doubts_loads": self._doubts_loads, **options}

        # The buffers as they were before a launch that the next one may overtake.
        overtaken: list[torch.Tensor] = []

        def run_operator(step: Operator, number: int) -> None:
            for finding, places in unwritten_reads(step, states):
                suspicions.setdefault((finding.trouble, finding.party.line), Found(finding, number))
                is_chosen = options.get("replaced_line") in (finding.party.line, core.EVERY_LINE)
                if is_chosen and options.get("replaced") == Trouble.UNWRITTEN_READ:
                    buffers[finding.region][places] = options["filler"]
            operate(step, buffers)

        def run_step(number: int) -> None:
            step, following = steps[number], steps[number + 1] if number + 1 < len(steps) else None
            before, overtaken[:] = overtaken[:], []
            if options["checked"] and isinstance(step, Launch) and _is_dependent(following):
                overtaken.extend(map(torch.clone, buffers))

            if not isinstance(step, Launch):
                run_operator(step, number) if isinstance(step, Operator) else movement(step, buffers)()
                if isinstance(step, Copy):
                    note_copied(step, states, self._arguments)
                else:
                    note_written(step, states)
                return

            kernel = self._recording.kernels[step.kernel]
            configuration = configuration_of(step, self._addresses)
            module = self.modules[kernel.code]
            reachable = list(map(_with_earlier_bytes, regions, before)) or regions
            watch = observation.watch(number) if observation else None
            if number in self._spoiled:
                watch = core.Watch(spoiled=core.List.of(self._spoiled[number]))

            report = module.run(kernel.symbol, configuration, reachable, watch, **settings)
            if observation:
                observation.note(number, report)
            if report.racing_loads:
                self._racing[number] = report.racing_loads
            for finding in report.suspicions:
                suspicions.setdefault((finding.trouble, finding.party.line), Found(finding, number))
            if report.failure:
                raise self._error(Found(report.failure, number))

        return [partial(run_step, number) for number in range(len(steps))]

    def _fresh_states(self, checked: bool) -> Iterator[torch.Tensor | None]:
        """Start the scratch afresh. For each buffer, which of its bytes are written, or None if all are."""
        for slot in self._slots:
            is_followed = checked and slot.role != "in"
            yield torch.full((slot.size,), slot.role == "inout", dtype=torch.uint8) if is_followed else None

        for memory, scratch in zip(self._scratch, self._recording.scratch, strict=True):
            if scratch.starts_poisoned:
                memory.fill_(SCRATCH_POISON)
            elif (table := table_of(scratch, self._addresses)) is not None:
                memory.copy_(table)
            yield torch.zeros_like(memory) if checked and scratch.starts_poisoned else None

    def _regions(
        self, buffers: list[torch.Tensor], states: list[torch.Tensor | None]
    ) -> Iterator[core.Region]:
        # Writing to an input is a fault of its own, so its many reads need no history.
        can_race = [slot.role != "in" for slot in self._slots] + [True] * len(self._scratch)
        is_variable = [False] * len(self._slots) + [bool(each.variable) for each in self._recording.scratch]

        for number, (memory, written) in enumerate(zip(buffers, states, strict=True)):
            if is_variable[number]:
                # Its module has a region for it, and this one only keeps the numbers right.
                yield core.Region(address_of(number))
            else:
                flags = None if written is None else written.data_ptr()
                yield core.Region(
                    *(self._addresses[number], len(memory), memory.data_ptr(), flags, can_race[number]),
                    self._labels[number].element_bytes or 1,
                )


def _with_earlier_bytes(region: core.Region, memory: torch.Tensor) -> core.Region:
    region = core.Region.from_buffer_copy(region)
    region.before_predecessor = memory.data_ptr()
    return region


def _is_dependent(step: Step | None) -> bool:
    return isinstance(step, Launch) and step.configuration.dependent
