"""Replays a torch operator, through torch, on either device."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch.utils.dlpack import from_dlpack

from grader.devices.protocol import DeviceError
from grader.devices.replay import view_of
from grader.messages import Reason
from grader.recording.operators import resolve, values_of
from grader.recording.recorder import as_bytes
from grader.recording.schema import Operator

Adopt = Callable[[int, torch.Tensor], bool]
"""Offers memory that torch has allocated and filled, to stand for the buffer of that number from now on."""


def operate(step: Operator, buffers: Sequence[torch.Tensor], adopt: Adopt | None = None) -> None:
    """torch allocates the results. Those that are not adopted are copied into their buffers."""
    # An operator may resize its `out`. A storage from DLPack cannot grow, so no buffer ever moves.
    fixed = {view.buffer: from_dlpack(buffers[view.buffer]) for view in step.views}
    taken = {buffer.data_ptr() for buffer in fixed.values()}

    with _blaming(step), tf32_allowed(step.tf32_products, step.tf32_convolutions):
        returned = resolve(step)(**values_of(step, lambda view: view_of(view, fixed[view.buffer])))
        results = returned if isinstance(returned, tuple) else (returned,)

        for view, result in zip(step.results, results, strict=True):
            if view is None:
                continue
            if (result.shape, result.dtype) != (view.shape, getattr(torch, view.dtype)):
                raise ValueError("its result is not the one that was recorded")

            # Adopting an operand would make a copy that costs no time.
            memory, home = as_bytes(result.untyped_storage()), fixed[view.buffer]
            is_fresh = memory.data_ptr() not in taken
            taken.add(memory.data_ptr())

            fits = len(memory) == len(home) and view.is_laid_out(
                int(result.storage_offset()), result.stride()
            )
            if not (adopt and is_fresh and fits and adopt(view.buffer, memory)):
                view_of(view, home).copy_(result)


@contextmanager
def tf32_allowed(in_products: bool, in_convolutions: bool) -> Iterator[None]:
    """For the whole process, so a judge must hold the GPU alone."""
    matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
    before = matmul.allow_tf32, cudnn.allow_tf32
    matmul.allow_tf32, cudnn.allow_tf32 = in_products, in_convolutions
    try:
        yield
    finally:
        matmul.allow_tf32, cudnn.allow_tf32 = before


@contextmanager
def _blaming(step: Operator) -> Iterator[None]:
    try:
        yield
    except (torch.OutOfMemoryError, torch.AcceleratorError):
        raise
    except (RuntimeError, ValueError, TypeError, IndexError, OverflowError) as error:
        detail = str(error).partition("\n")[0]
        raise DeviceError(Reason.RUNTIME, f"{step.label} failed in replay: {detail}", step.line) from None
