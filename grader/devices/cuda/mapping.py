"""The driver's virtual memory: pages of the card, ranges of addresses, and the one mapped at the other."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from cuda.bindings import driver

from grader.devices.cuda.driver import checked

DESCRIPTOR = driver.CUmemAllocationHandleType.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR


@cache
def page_bytes() -> int:
    minimum = driver.CUmemAllocationGranularity_flags.CU_MEM_ALLOC_GRANULARITY_MINIMUM
    return int(checked(driver.cuMemGetAllocationGranularity(_properties(), minimum)))


@contextmanager
def allocation(size: int, descriptor: int | None = None) -> Iterator[Any]:
    """The handle of new pages, or of those that another process has exported as `descriptor`."""
    if descriptor is None:
        handle = checked(driver.cuMemCreate(size, _properties(), 0))
    else:
        handle = checked(driver.cuMemImportFromShareableHandle(descriptor, DESCRIPTOR))
    try:
        yield handle
    finally:
        driver.cuMemRelease(handle)


@contextmanager
def reserved(size: int) -> Iterator[int]:
    address = checked(driver.cuMemAddressReserve(size, 0, 0, 0))
    try:
        yield int(address)
    finally:
        driver.cuMemAddressFree(address, size)


@contextmanager
def mapped(handle: Any, address: int, size: int) -> Iterator[None]:
    """The card must be done with the memory before this is left."""
    checked(driver.cuMemMap(address, size, 0, handle, 0))
    try:
        access = driver.CUmemAccessDesc()
        access.location = _properties().location
        access.flags = driver.CUmemAccess_flags.CU_MEM_ACCESS_FLAGS_PROT_READWRITE
        checked(driver.cuMemSetAccess(address, size, [access], 1))
        yield
    finally:
        # After a kernel's fault every call fails, and that fault is the one to report.
        driver.cuMemUnmap(address, size)


@cache
def _properties() -> Any:
    properties = driver.CUmemAllocationProp()
    properties.type = driver.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
    properties.location.type = driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
    properties.location.id = 0
    properties.requestedHandleTypes = DESCRIPTOR
    return properties
