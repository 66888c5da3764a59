"""PTX on the virtual GPU, and launches of its kernels."""

import ctypes
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import torch

from grader.devices.protocol import KernelInfo
from grader.devices.virtual import core
from grader.devices.virtual.findings import as_error
from grader.messages import SOURCE_STEM, GpuProperties, Resources
from grader.recording.schema import MAX_THREADS, Configuration

# Registers are the assembler's business, so this is only what launchers that ask are told.
_REGISTERS = 32

Regions = Callable[[Iterable[torch.UntypedStorage]], list[core.Region]]


class VirtualModule:
    heap_bytes = 0

    def __init__(self, ptx: bytes, properties: GpuProperties, regions: Regions = lambda _: []) -> None:
        """`regions` gives the memory that a runner's launch can reach."""
        self._text = ptx
        self._properties = properties
        self._regions = regions
        self._descriptions: dict[str, core.Description] = {}

    @cached_property
    def variables(self) -> dict[str, torch.Tensor]:
        return {
            name: self.variable(name)
            for name, _, size, is_constant in self._ptx.variables()
            if size and not is_constant
        }

    def kernel(self, symbol: str) -> KernelInfo:
        found = self._describe(symbol)
        resources = Resources(
            registers=_REGISTERS,
            spilled_bytes=found.local_bytes,
            static_shared_bytes=found.static_shared_bytes,
        )
        sizes = tuple(found.parameter_sizes[: found.parameter_count])
        return KernelInfo(sizes, min(found.max_threads, MAX_THREADS), resources)

    def variable(self, symbol: str) -> torch.Tensor:
        for name, address, size, _ in self._ptx.variables():
            if name == symbol and size:
                return torch.frombuffer((ctypes.c_uint8 * size).from_address(address), dtype=torch.uint8)
        raise ValueError(f"there is no variable named {symbol}")

    def resident_blocks(self, symbol: str, threads: int, shared_bytes: int) -> int:
        launch = Configuration(
            grid=(1, 1, 1), block=(threads, 1, 1), shared_bytes=shared_bytes, parameters=()
        )
        with _as_device_errors():
            return self._ptx.resident_blocks(symbol, self._settings(symbol, launch))

    def launch(
        self, symbol: str, configuration: Configuration, storages: Iterable[torch.UntypedStorage]
    ) -> None:
        report = self.run(symbol, configuration, self._regions(storages))
        sys.stdout.write(report.printed.decode(errors="replace"))
        if report.failure:
            raise as_error(report.failure)

    def run(
        self,
        symbol: str,
        configuration: Configuration,
        regions: Sequence[core.Region],
        watch: core.Watch | None = None,
        **options: int,
    ) -> core.Report:
        """`options` are further fields of `core.Settings`."""
        if tuple(map(len, configuration.parameters)) != self.kernel(symbol).parameter_sizes:
            raise ValueError("the recorded parameters are not the kernel's")

        settings = self._settings(symbol, configuration, **options)
        return self._ptx.launch(symbol, settings, b"".join(configuration.parameters), regions, watch)

    @cached_property
    def _ptx(self) -> core.Ptx:
        with _as_device_errors():
            return core.Ptx(self._text, SOURCE_STEM)

    def _describe(self, symbol: str) -> core.Description:
        if symbol not in self._descriptions:
            with _as_device_errors():
                self._descriptions[symbol] = self._ptx.describe(symbol)
        return self._descriptions[symbol]

    def _settings(self, symbol: str, configuration: Configuration, **options: int) -> core.Settings:
        own_cluster = self._describe(symbol).cluster
        return core.Settings(
            grid=configuration.grid,
            block=configuration.block,
            cluster=own_cluster if any(own_cluster) else configuration.cluster,
            shared_bytes=configuration.shared_bytes,
            cooperative=configuration.cooperative,
            multiprocessors=self._properties.multiprocessors,
            shared_bytes_per_block=self._properties.shared_bytes,
            **options,
        )


@contextmanager
def _as_device_errors() -> Iterator[None]:
    try:
        yield
    except core.CoreError as error:
        raise as_error(error.finding) from None
