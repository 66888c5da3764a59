"""The operators that tensor cores may do in TF32."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

PRODUCTS = {
    **dict.fromkeys(("bmm", "convolution", "dot", "mm", "mv"), (0, 1)),
    **dict.fromkeys(("addbmm", "addmm", "addmv", "baddbmm"), (1, 2)),
}
"""With the places of their factors among the arguments."""

_KEPT_BITS = -1 << 13


class CutToTf32(TorchDispatchMode):
    """Drops the last bits of each float32 factor, as tl.dot does."""

    def __torch_dispatch__(
        self, operation: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        factors = PRODUCTS.get(operation.overloadpacket.__name__, ())
        cut = (_cut(value) if place in factors else value for place, value in enumerate(args))
        return operation(*cut, **(kwargs or {}))


def _cut(factor: torch.Tensor) -> torch.Tensor:
    if factor.dtype is not torch.float32:
        return factor
    return (factor.view(torch.int32) & _KEPT_BITS).view(torch.float32)
