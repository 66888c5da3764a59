"""Numbers the elements of some inputs, so that the core can count how many of each a block reads.

A block could read a copy instead, with its values changed in any way. So all that earlier steps have written
is counted too, as one more input. Zeros are left out, since they pad a workspace of whole tiles.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import torch

from grader.devices.virtual import core
from grader.messages import Slot


class Origins:
    def __init__(self, inputs: Mapping[int, Slot], memories: Sequence[torch.Tensor]) -> None:
        """`memories` are the buffers and then any variables, as bytes. `inputs` are among them by number."""
        self._memories = memories
        self._inputs = inputs
        self._elements = [torch.zeros(len(memory), dtype=torch.int32) for memory in memories]
        self.tallied = (core.TalliedInput * (len(inputs) + 1))()
        self.table = [
            core.Origins(memory.data_ptr(), elements.data_ptr())
            for memory, elements in zip(memories, self._elements, strict=True)
            if len(memory)
        ]

        last = 0
        for tallied, (number, slot) in zip(self.tallied, inputs.items(), strict=False):
            width = getattr(torch, slot.dtype).itemsize
            first, last = last + 1, last + slot.size // width
            self._elements[number].view(-1, width).copy_(torch.arange(first, last + 1)[:, None])
            tallied.last_element = last

        self._width = min(getattr(torch, slot.dtype).itemsize for slot in inputs.values())
        self._firsts = {}
        for number, memory in enumerate(memories):
            if number not in inputs:
                self._firsts[number], last = last + 1, last + len(memory) // self._width
        self.tallied[-1].last_element = last

    @property
    def most_read(self) -> dict[str, int]:
        pairs = zip(self._inputs.values(), self.tallied, strict=False)
        return {slot.name: tallied.most_read for slot, tallied in pairs}

    @property
    def most_read_back(self) -> int:
        count: int = self.tallied[-1].most_read
        return count

    @contextmanager
    def following(self) -> Iterator[None]:
        """Around a step that a later one may read from."""
        before = {number: self._memories[number].clone() for number in self._firsts}
        yield
        for number, earlier in before.items():
            now, elements = (
                self._in_elements(self._memories[number]),
                self._in_elements(self._elements[number]),
            )
            written = (now != self._in_elements(earlier)).any(1).nonzero()[:, 0]
            numbers = (self._firsts[number] + written) * (now[written] != 0).any(1)
            elements[written] = numbers[:, None].int()

    def _in_elements(self, per_byte: torch.Tensor) -> torch.Tensor:
        return per_byte[: len(per_byte) // self._width * self._width].view(-1, self._width)
