"""Calls of the CUDA driver, and torch's context."""

from typing import Any

import torch
from cuda.bindings import driver

from grader.devices.protocol import DeviceError
from grader.messages import Reason

# Given no index, torch would count the GPUs on each call.
_FIRST_GPU = torch.device("cuda", 0)


def checked(returned: tuple[Any, ...]) -> Any:
    """Unpack what a driver call returns: a status, then its values."""
    status, *values = returned
    if status == driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
        raise torch.OutOfMemoryError("CUDA out of memory")
    if status != driver.CUresult.CUDA_SUCCESS:
        text = driver.cuGetErrorString(status)[1].decode()
        raise DeviceError(Reason.DEVICE_FAULT, f"The GPU reported CUDA error: {text}")
    return values[0] if len(values) == 1 else values


def attribute(which: Any) -> int:
    """Of the first visible GPU. `which` is a `CUdevice_attribute`."""
    return int(checked(driver.cuDeviceGetAttribute(which, checked(driver.cuDeviceGet(0)))))


def open_context() -> None:
    """Make torch's context current on this thread, which the driver's calls need."""
    torch.cuda.synchronize()


def current_stream() -> int:
    """torch's. Its public function takes longer than a launch."""
    return torch._C._cuda_getCurrentRawStream(0)


def device_bytes(address: int, size: int) -> torch.Tensor:
    """A uint8 tensor with a storage of its own, on memory that someone else keeps."""
    tensor = torch.empty(0, dtype=torch.uint8, device=_FIRST_GPU)
    if size == 0:
        return tensor

    # The public way, as_tensor with __cuda_array_interface__, leaks the address and the shape on every call.
    return tensor.set_(torch._C._construct_storage_from_data_pointer(address, tensor.device, size))
