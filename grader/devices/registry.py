"""The list of devices."""

from grader.devices.cuda.device import CudaDevice
from grader.devices.protocol import SandboxDevice
from grader.devices.virtual.device import VirtualDevice
from grader.messages import DeviceChoice


def open_device(choice: DeviceChoice) -> SandboxDevice:
    return CudaDevice(choice) if choice.kind == "cuda" else VirtualDevice(choice.properties)
