"""How a runner and a replayer begin. Nothing of the learner's has reached them yet."""

from collections.abc import Callable

from grader.devices.arena import Arena
from grader.devices.protocol import SandboxDevice
from grader.devices.registry import open_device
from grader.messages import REQUESTS, Attach, Open, Ready
from grader.sandbox.channel import Channel


def open_and_attach(
    channel: Channel, warm: Callable[[SandboxDevice], object] = lambda device: None
) -> tuple[SandboxDevice, Arena]:
    """The device is opened, and given to `warm`, while no submission is waiting."""
    opening = channel.receive(REQUESTS)
    assert isinstance(opening, Open)
    device = open_device(opening.device)
    warm(device)
    channel.send(Ready())

    attach = channel.receive(REQUESTS)
    assert isinstance(attach, Attach)
    arena = device.attach(attach, channel.descriptors.pop())
    channel.send(Ready(is_exposed=device.reaches_host_memory))
    return device, arena
