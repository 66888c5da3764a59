"""Memory that the judge shares with a sandbox. It holds one case's arguments, and never an expected value."""

from abc import ABC, abstractmethod
from typing import Self

import torch

from grader.messages import Slot

INTEGERS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
"""By their width in bytes. Viewed as one, a value is its bits."""


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def laid_out(elements: torch.Tensor, slot: Slot) -> torch.Tensor:
    """The slot's tensor, as a view of all the elements in its memory."""
    if slot.strides is None:
        return elements.view(slot.shape)
    return elements[slot.start :].as_strided(slot.shape, slot.strides)


class Arena(ABC):
    descriptor: int
    size: int

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def bytes_at(self, offset: int, size: int) -> torch.Tensor:
        """A uint8 tensor with a storage of its own."""

    @abstractmethod
    def synchronize(self) -> None:
        """Wait until this process's reads and writes are done."""

    @abstractmethod
    def close(self) -> None: ...

    def make_room(self, size: int) -> None:  # noqa: B027
        """For a sandbox that may allocate so much beside the arena."""

    def tensor(self, slot: Slot) -> torch.Tensor:
        return laid_out(self.bytes_at(slot.offset, slot.size).view(getattr(torch, slot.dtype)), slot)
