"""A card's own check for stray accesses: each buffer is put beside addresses at which nothing is mapped.

It sees every block and every instruction, but not an access within the bytes that pad a buffer to its
alignment. A card's allocator pads likewise, so that one reaches no other memory.
"""

from collections.abc import Sequence
from contextlib import ExitStack

import torch
from cuda.bindings import driver

from grader.devices.arena import round_up
from grader.devices.cuda.driver import checked, device_bytes
from grader.devices.cuda.launch import CudaModule
from grader.devices.cuda.mapping import allocation, mapped, page_bytes, reserved
from grader.devices.cuda.steps import bind_step
from grader.devices.protocol import DeviceError
from grader.devices.replay import restore_variables, table_of
from grader.messages import Reason
from grader.recording.schema import Launch, Operator, Recording

# What cudaMalloc promises.
_ALIGNMENT = 256

_GAP_BYTES = 1 << 30
_SMALL_BYTES = 256 << 20

# Each takes a page of 2 MB at least.
_MAX_FENCED_BUFFERS = 128


class _Enclosure:
    """Whole pages, which kernels see between two gaps.

    torch sees them at another address, between two copies of themselves, since cuBLAS and cuDNN may read
    beyond a tensor through no fault of the submission.
    """

    def __init__(self, size: int, resources: ExitStack) -> None:
        handle = resources.enter_context(allocation(size))
        start = resources.enter_context(reserved(4 * size + 2 * _GAP_BYTES))
        self.size = size
        self.fenced = start + 3 * size + _GAP_BYTES
        self.open = start + size
        for address in (start, self.open, self.open + size, self.fenced):
            resources.enter_context(mapped(handle, address, size))


class Fences:
    """Single pages are kept from one recording to the next."""

    def __init__(self) -> None:
        self._lasting = ExitStack()
        self._pages: list[_Enclosure] = []

    def check(
        self, recording: Recording, modules: Sequence[CudaModule], starts: Sequence[torch.Tensor]
    ) -> bool:
        """Run it on copies of the buffers, against the fence at their ends and then at their starts.

        Returns whether they all had a fence.
        """
        first_scratch = len(starts) - len(recording.scratch)
        variables = {number for number, each in enumerate(recording.scratch, first_scratch) if each.variable}
        movable = [number for number, start in enumerate(starts) if len(start) and number not in variables]
        if not recording.launches:
            return True
        if not _has_room(recording, sum(map(len, starts))):
            return False

        with ExitStack() as resources:
            chosen = movable[:_MAX_FENCED_BUFFERS]
            made = self._enclosures([starts[number] for number in chosen], resources)
            enclosures = dict(zip(chosen, made, strict=True))
            resources.callback(driver.cuCtxSynchronize)

            for at_end in (True, False):
                restore_variables(modules)
                buffers, addresses = list(starts), [start.data_ptr() for start in starts]
                for number in movable:
                    buffers[number], addresses[number] = _copy(starts[number], enclosures.get(number), at_end)

                for buffer, each in zip(buffers[first_scratch:], recording.scratch, strict=True):
                    if (table := table_of(each, addresses)) is not None:
                        buffer.copy_(table)
                _run(recording, modules, buffers, addresses)
        return len(chosen) == len(movable)

    def _enclosures(self, buffers: Sequence[torch.Tensor], resources: ExitStack) -> list[_Enclosure]:
        sizes = [round_up(len(buffer), page_bytes()) for buffer in buffers]
        while len(self._pages) < sizes.count(page_bytes()):
            self._pages.append(_Enclosure(page_bytes(), self._lasting))

        pages = iter(self._pages)
        return [next(pages) if size == page_bytes() else _Enclosure(size, resources) for size in sizes]


def _has_room(recording: Recording, size: int) -> bool:
    """Operators need as much again. Short of memory, cuDNN would take a slower plan and keep to it."""
    if size <= _SMALL_BYTES:
        return True

    torch.cuda.empty_cache()
    has_operators = any(isinstance(step, Operator) for step in recording.steps)
    return torch.cuda.mem_get_info()[0] >= size * (1 + has_operators) + _SMALL_BYTES


def _copy(buffer: torch.Tensor, enclosure: _Enclosure | None, at_end: bool) -> tuple[torch.Tensor, int]:
    """As torch sees it, and its address for kernels."""
    if enclosure is None:
        return (copy := buffer.clone()), copy.data_ptr()

    offset = enclosure.size - round_up(len(buffer), _ALIGNMENT) if at_end else 0
    return device_bytes(enclosure.open + offset, len(buffer)).copy_(buffer), enclosure.fenced + offset


def _run(
    recording: Recording,
    modules: Sequence[CudaModule],
    buffers: Sequence[torch.Tensor],
    addresses: Sequence[int],
) -> None:
    for number, step in enumerate(recording.steps):
        bind_step(recording, number, modules, buffers, addresses)()
        (status,) = driver.cuCtxSynchronize()
        if status == driver.CUresult.CUDA_ERROR_ILLEGAL_ADDRESS and isinstance(step, Launch):
            message = (
                f"{recording.kernels[step.kernel].name} reads or writes outside its tensors. Give each "
                "access a mask or a bounds check, even where its value goes unused."
            )
            raise DeviceError(Reason.OUT_OF_BOUNDS, message, step.line)
        checked((status,))
