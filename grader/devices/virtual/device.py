"""The virtual GPU, as a runner or a replayer uses it."""

import weakref
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import cache, cached_property

import torch

from grader.devices.arena import Arena
from grader.devices.protocol import Action
from grader.devices.tensor_map import TensorMap
from grader.devices.virtual import core, tensor_maps
from grader.devices.virtual.arena import HostArena
from grader.devices.virtual.attributes import attributes_of
from grader.devices.virtual.module import VirtualModule
from grader.devices.virtual.pretend_cuda import PretendCuda
from grader.devices.virtual.program import VirtualProgram
from grader.devices.virtual.stopwatch import microseconds
from grader.messages import Attach, GpuProperties, Prepare

# With these bits set an address is the operating system's, so host code faults on it.
_OPAQUE = 0xFFFF_8000_0000_0000


class VirtualDevice:
    torch_device = torch.device("cpu")
    reaches_host_memory = False

    def __init__(self, properties: GpuProperties) -> None:
        self.properties = properties
        self._attributes = attributes_of(properties)
        self._opaque: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet()
        self._module = cache(lambda ptx: VirtualModule(ptx, properties, self._regions))

    def attach(self, request: Attach, descriptor: int) -> Arena:
        return HostArena(request.arena_bytes, descriptor)

    def load(self, ptx: bytes, cubin: bytes) -> VirtualModule:
        return self._module(ptx)

    def program(self, request: Prepare, arena: Arena) -> VirtualProgram:
        return VirtualProgram(request, arena, self._module)

    def synchronize(self) -> None:
        """A kernel has ended when its launch returns."""

    def measure(self, action: Action) -> float:
        return microseconds(action)

    def timing(self) -> AbstractContextManager[object]:
        return nullcontext()

    def encode(self, tensor_map: TensorMap) -> bytes:
        return tensor_maps.encode(tensor_map)

    def attribute(self, number: int) -> int:
        return self._attributes.get(number, 0)

    def as_torch_cuda(self) -> PretendCuda:
        return self._pretence

    def holds(self, tensor: torch.Tensor) -> bool:
        return not self._pretence.is_on_host(tensor)

    def opaque_address(self, storage: torch.UntypedStorage) -> int:
        self._opaque.add(storage)
        return storage.data_ptr() | _OPAQUE

    @cached_property
    def _pretence(self) -> PretendCuda:
        return PretendCuda(self.properties)

    def _regions(self, storages: Iterable[torch.UntypedStorage]) -> list[core.Region]:
        """In a runner, addresses are the host's own. Only the replayer looks for races."""
        plain = {*storages, *self._pretence.storages_on_gpu()}
        places = [(storage, 0) for storage in plain] + [(storage, _OPAQUE) for storage in self._opaque]
        return [
            core.Region(storage.data_ptr() | bits, storage.nbytes(), storage.data_ptr())
            for storage, bits in places
        ]
