"""Record each Triton launch on a GPU: its cubin, its grid, and the bytes of its parameters."""

import ctypes
import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from cuda.bindings import driver
from triton.compiler import CompiledKernel

from grader.devices.cuda import checked, parameter_sizes
from grader.devices.launch import find_pointers
from grader.recording import MAX_LISTING_CHARACTERS, GpuCall, Kernel
from grader.triton_bridge.launcher import Launcher, Recorder, tensors_in


class GpuLauncher(Launcher):
    def __init__(self) -> None:
        super().__init__()
        self._capture_stream = checked(driver.cuStreamCreate(driver.CUstream_flags.CU_STREAM_NON_BLOCKING))

        original = CompiledKernel.run.fget
        CompiledKernel.run = property(
            lambda kernel: functools.partial(self._launch, kernel, original(kernel))
        )

    def _launch(
        self, kernel: Any, launch: Callable[..., None], x: int, y: int, z: int, stream: int, *rest: Any
    ) -> None:
        recorder = self._active_recorder
        if recorder is not None and math.prod((x, y, z)) > 0:
            self._note_features(kernel)
            tensors = list(tensors_in(rest))
            node = self._capture(lambda capturing: launch(x, y, z, capturing, *rest))
            call = self._describe(kernel, *node, recorder, tensors)
            recorder.launching(kernel.name, tensors, call, lambda: launch(x, y, z, stream, *rest))

        launch(x, y, z, stream, *rest)

    def _capture(self, launch: Callable[[int], None]) -> tuple[Any, list[bytes]]:
        """Launch into a graph that never runs, and read back what the driver was given.

        Capturing each launch alone leaves `solve` free to synchronize, and needs no knowledge of how Triton
        packs its arguments.
        """
        relaxed = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
        checked(driver.cuStreamBeginCapture(self._capture_stream, relaxed))
        try:
            launch(int(self._capture_stream))
        finally:
            ended = driver.cuStreamEndCapture(self._capture_stream)

        graph = checked(ended)
        try:
            nodes, _ = checked(driver.cuGraphGetNodes(graph, 1))
            node = checked(driver.cuGraphKernelNodeGetParams(nodes[0]))
            sizes = parameter_sizes(node.func)
            addresses = (ctypes.c_void_p * len(sizes)).from_address(int(node.kernelParams))
            return node, [
                ctypes.string_at(address, size) for address, size in zip(addresses, sizes, strict=True)
            ]
        finally:
            checked(driver.cuGraphDestroy(graph))

    def _describe(
        self, kernel: Any, node: Any, parameters: list[bytes], recorder: Recorder, tensors: list[torch.Tensor]
    ) -> GpuCall:
        listings = {"triton_ir": "ttir", "ptx": "ptx"} if self._benchmark else {}
        texts = {
            field: kernel.asm.get(stage, "")[:MAX_LISTING_CHARACTERS] for field, stage in listings.items()
        }
        storages = [*(tensor.untyped_storage() for tensor in tensors), *recorder.live_storages()]

        return GpuCall(
            kernel=recorder.kernel(Kernel(name=kernel.name, cubin=kernel.asm["cubin"], **texts)),
            grid=(node.gridDimX, node.gridDimY, node.gridDimZ),
            block=(node.blockDimX, node.blockDimY, node.blockDimZ),
            shared_bytes=node.sharedMemBytes,
            cluster=kernel.metadata.num_ctas,
            cooperative=bool(kernel.metadata.launch_cooperative_grid),
            parameters=tuple(parameters),
            pointers=tuple(find_pointers(parameters, storages, recorder.buffer)),
        )
