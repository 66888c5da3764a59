"""The judge's own view of the virtual GPU. It runs no PTX itself."""

from contextlib import AbstractContextManager, nullcontext

import torch

from grader.devices.protocol import Timer, Turn
from grader.devices.virtual.arena import HostArena
from grader.messages import DeviceChoice, GpuProperties
from grader.results import Device


class VirtualGpu:
    torch_device = torch.device("cpu")
    slowness = 3.0
    room = 1
    sees_accesses = True
    timer: Timer | None = None

    def __init__(self, like: GpuProperties | None = None) -> None:
        self.choice = DeviceChoice(kind="virtual", properties=like or GpuProperties())
        self.description = Device(kind="interpreter", name=self.choice.properties.name)

    def arena(self, size: int) -> HostArena:
        return HostArena(size)

    def turn(self, *, whole: bool = False) -> AbstractContextManager[Turn]:
        return nullcontext(_AnyTime())

    def free_bytes(self) -> int:
        """Its memory is the sandbox's own."""
        return 0


class _AnyTime:
    """Each sandbox has a virtual GPU to itself."""

    def be_alone(self) -> None:
        pass

    share = be_alone
