"""Which of Triton's two copies of ptxas makes the cubins.

Triton gives Hopper its older one, 12.8. In a loop with two products of different widths, that can lose a
`wgmma`'s descriptor, so that a right kernel reads stray shared memory.
"""

import dataclasses
from typing import Any

from triton import knobs
from triton.backends.nvidia import compiler

_HOPPER = 90

_usual = compiler.get_ptxas


def use_newer_assembler() -> None:
    """Patches Triton for the rest of this process's life."""

    def get_ptxas(capability: int) -> Any:
        if capability != _HOPPER:
            return _usual(capability)

        # Triton chooses its PTX by the version, and that stays as a learner's own Triton makes it.
        return dataclasses.replace(_usual(capability), path=knobs.nvidia.ptxas_blackwell.path)

    compiler.get_ptxas = get_ptxas
