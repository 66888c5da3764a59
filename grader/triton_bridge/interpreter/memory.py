"""Check every access against the tensor that its pointer came from.

Real addresses leave their top bits free. Each pointer argument carries its number there, so a pointer that
strays into a neighbouring tensor is still known for what it is.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from grader.learner_frames import current_line
from grader.protocol import GUARD_BYTES

_TAG_SHIFT = 52
_ADDRESS = np.uint64((1 << _TAG_SHIFT) - 1)


class OutOfBoundsError(Exception):
    def __init__(self, message: str, *, is_near: bool) -> None:
        super().__init__(message)
        self.is_near = is_near
        """On a GPU such an access lands in a guard band, and does not fault."""


@dataclass(frozen=True)
class _Region:
    name: str
    pointer: int
    start: int
    end: int


class Memory:
    """The tensors of one launch."""

    def __init__(self, others: Iterable[torch.UntypedStorage]) -> None:
        """`others` can be reached only through addresses that the learner passed as numbers."""
        self._arguments: list[_Region] = []
        self._others = [_region("a tensor", storage.data_ptr(), storage) for storage in others]

    def tagged_pointer(self, name: str, tensor: torch.Tensor) -> int:
        self._arguments.append(_region(name, tensor.data_ptr(), tensor.untyped_storage()))
        return len(self._arguments) << _TAG_SHIFT | tensor.data_ptr()

    def checked(
        self,
        access: str,
        pointers: NDArray[np.uint64],
        mask: NDArray[np.bool_],
        width: int,
        program: tuple[int, ...],
    ) -> NDArray[np.uint64]:
        """Return the real addresses, or raise `OutOfBoundsError`."""
        used = pointers[mask]
        if used.size and not self._within_one_argument(int(used.min()), int(used.max()) + width):
            for pointer in map(int, used):
                self._check_one(access, pointer, width, program)
        return pointers & _ADDRESS

    def _within_one_argument(self, low: int, high: int) -> bool:
        tag = low >> _TAG_SHIFT
        if not 1 <= tag <= len(self._arguments):
            return False

        region, base = self._arguments[tag - 1], tag << _TAG_SHIFT
        return region.start <= low - base and high - base <= region.end

    def _check_one(self, access: str, pointer: int, width: int, program: tuple[int, ...]) -> None:
        tag, address = divmod(pointer, 1 << _TAG_SHIFT)
        tagged = 1 <= tag <= len(self._arguments)
        regions = [self._arguments[tag - 1]] if tagged else [*self._arguments, *self._others]
        if any(region.start <= address <= region.end - width for region in regions):
            return

        place = f"line {current_line()}, program ({','.join(map(str, program))})"
        if not tagged:
            raise OutOfBoundsError(f"{place}: {access} an address that is in no tensor", is_near=False)

        (region,) = regions
        index, length = (address - region.pointer) // width, (region.end - region.pointer) // width
        message = f"{place}: {access} {region.name}[{index}], which has {length} element{'s' * (length != 1)}"
        raise OutOfBoundsError(
            message, is_near=region.start - GUARD_BYTES <= address < region.end + GUARD_BYTES
        )


def _region(name: str, pointer: int, storage: torch.UntypedStorage) -> _Region:
    return _Region(name, pointer, storage.data_ptr(), storage.data_ptr() + storage.nbytes())
