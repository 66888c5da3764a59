"""The judge's own view of its GPU."""

import gc
import os
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

import torch
from cuda.bindings import driver

from grader.devices.cuda import products
from grader.devices.cuda.arena import CudaArena
from grader.devices.cuda.driver import attribute, open_context
from grader.devices.cuda.stopwatch import Clock, compile_clock
from grader.devices.cuda.turn import GpuTurn
from grader.devices.operators import tf32_allowed
from grader.devices.protocol import Action
from grader.messages import DeviceChoice, GpuProperties
from grader.results import Device, Precision

# A runner at its default limit, beside the arena, the references and two contexts.
_BYTES_FOR_A_GRADING = 13 << 30

# If larger blocks were split, a huge case's output could lie in one of twice its size and waste the rest.
_SPLIT_BYTES = 512 << 20


class Gpu:
    """The first visible GPU. CUDA_VISIBLE_DEVICES chooses it."""

    torch_device = torch.device("cuda")
    slowness = 1.0
    sees_accesses = False

    def __init__(self) -> None:
        _split_blocks_up_to(_SPLIT_BYTES)
        found = torch.cuda.get_device_properties(0)
        self.cache_bytes: int = found.L2_cache_size
        self.memory_bytes: int = found.total_memory
        self.room = max(1, self.memory_bytes // _BYTES_FOR_A_GRADING)
        self.uuid = str(found.uuid)

        kilohertz, bits = _attribute("MEMORY_CLOCK_RATE"), _attribute("GLOBAL_MEMORY_BUS_WIDTH")
        self.bytes_per_second: float = 2 * kilohertz * 1000 * bits / 8

        properties = GpuProperties(
            name=found.name,
            capability=10 * found.major + found.minor,
            multiprocessors=found.multi_processor_count,
            kilohertz=_attribute("CLOCK_RATE"),
            shared_bytes=_attribute("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"),
            memory_bytes=self.memory_bytes,
        )
        with self.turn():
            self.choice = DeviceChoice(kind="cuda", properties=properties, clock=compile_clock())
        self._rates: dict[Precision, float] = {}
        self.description = Device(
            kind="gpu",
            name=found.name,
            compute_capability=float(f"{found.major}.{found.minor}"),
            memory_mb=self.memory_bytes >> 20,
        )

    @property
    def timer(self) -> Self:
        return self

    def flops_per_second(self, precision: Precision) -> float:
        """Measured on first use, which must be while no other grading uses the GPU."""
        if precision not in self._rates:
            with self.stopwatch(products.large_product(precision), tf32=precision == "tf32") as stopwatch:
                self._rates[precision] = (
                    products.FLOPS / statistics.median(stopwatch() for _ in range(5)) * 1e6
                )
        return self._rates[precision]

    @contextmanager
    def stopwatch(self, action: Action, *, tf32: bool) -> Iterator[Callable[[], float]]:
        clock = Clock(self.choice.clock)
        with clock.traced():
            with tf32_allowed(tf32, tf32):
                # Libraries set themselves up on their first call, which a graph cannot hold.
                action()

                # A graph cannot use what torch has cached outside it.
                torch.cuda.empty_cache()

                # Nor can it give a block back, so it must be able to use each again for a smaller tensor.
                _split_blocks_up_to(self.memory_bytes)
                try:
                    course = clock.capture([action])
                finally:
                    _split_blocks_up_to(_SPLIT_BYTES)
            yield lambda: clock.lap(course).whole_us

    def arena(self, size: int) -> CudaArena:
        return CudaArena(size)

    @contextmanager
    def turn(self, *, whole: bool = False) -> Iterator[GpuTurn]:
        with GpuTurn(self.uuid, whole=whole) as turn:
            open_context()
            try:
                yield turn
            finally:
                if whole:
                    gc.collect()

                # Sandboxes cannot use what the judge's allocator keeps.
                torch.cuda.empty_cache()

    def free_bytes(self) -> int:
        return torch.cuda.mem_get_info()[0]


def _split_blocks_up_to(size: int) -> None:
    """In torch's allocator, unless whoever runs this process has settings of their own for it."""
    if not os.environ.keys() & {"PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF"}:
        torch._C._accelerator_setAllocatorSettings(f"max_split_size_mb:{size >> 20}")


def _attribute(name: str) -> int:
    return attribute(getattr(driver.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}"))
