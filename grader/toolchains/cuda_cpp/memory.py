"""The device memory that a solution's host code has pointers to."""

import torch

from grader.devices.protocol import SandboxDevice
from grader.recording.recorder import as_bytes


class DeviceMemory:
    """Outlives a call, since a solution may keep its scratch in a static variable."""

    def __init__(self, device: SandboxDevice) -> None:
        self._device = device
        self.arguments: list[torch.Tensor] = []
        self.allocations: dict[int, torch.Tensor] = {}
        self.variables: dict[str, torch.Tensor] = {}
        """Those that the host has asked for."""

    @property
    def tensors(self) -> list[torch.Tensor]:
        return [*self.arguments, *self.allocations.values(), *self.variables.values()]

    def address_of(self, tensor: torch.Tensor) -> int:
        return self._device.opaque_address(tensor.untyped_storage())

    def allocate(self, size: int) -> torch.Tensor:
        """With a spare byte after it, or a pointer to its end could be taken for the next buffer's start."""
        padded = torch.empty(size + (size > 0), dtype=torch.uint8, device=self._device.torch_device)
        memory = as_bytes(padded.untyped_storage()[:size])
        self.allocations[self.address_of(memory)] = memory
        return memory

    def from_address(self, address: int) -> torch.Tensor | None:
        """The bytes from there to the end of their buffer. None for the host's memory."""
        for tensor in self.tensors:
            if 0 <= (offset := address - self.address_of(tensor)) < tensor.untyped_storage().nbytes():
                return as_bytes(tensor.untyped_storage())[offset:]
        return None
