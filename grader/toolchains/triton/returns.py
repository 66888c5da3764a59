"""Takes the tensors that `solve` returns as its outputs."""

from collections.abc import Mapping, Sequence

import torch

from grader.devices.arena import INTEGERS
from grader.devices.protocol import SandboxDevice
from grader.recording.recorder import Recorder
from grader.toolchains.protocol import ReturnError


def checked_results(
    returned: object, outputs: Mapping[str, torch.Tensor], device: SandboxDevice
) -> Sequence[torch.Tensor]:
    """One for each of `outputs`, which are the judge's tensors for them."""
    results = returned if type(returned) in (tuple, list) else (returned,)
    assert isinstance(results, tuple | list)
    if len(results) != len(outputs) or returned is None:
        names = ", ".join(outputs)
        wanted = f"({names})" if len(outputs) > 1 else f"the tensor {names}"
        found = f"{len(results)} value{'s' * (len(results) != 1)}" if returned is not None else "nothing"
        raise ReturnError(f"solve must return {wanted}, and returns {found}.")

    for result, (name, output) in zip(results, outputs.items(), strict=True):
        if fault := _fault(result, output, device):
            raise ReturnError(f"The {name} that solve returns {fault}.")
    return results


def record_results(
    results: Sequence[torch.Tensor],
    outputs: Mapping[str, torch.Tensor],
    recorder: Recorder,
    *,
    may_copy: bool,
) -> None:
    for result, (name, output) in zip(results, outputs.items(), strict=True):
        if not output.numel() or recorder.returning(result, output):
            continue

        recorder.copying(result, output)
        if not may_copy:
            recorder.violate(
                "torch",
                f"The {name} that solve returns would have to be copied, and in this problem torch may not "
                "copy the data. Return the whole of a contiguous tensor that this call has allocated for it.",
            )


def deliver(result: torch.Tensor, output: torch.Tensor) -> None:
    """What nothing wrote keeps the judge's own poison, by which it knows such elements."""
    if not (output.is_floating_point() and output.itemsize > 1):
        output.copy_(result.detach())
        return

    bits, target = (tensor.detach().view(INTEGERS[output.itemsize]) for tensor in (result, output))
    torch.where(bits == -1, target, bits, out=target)


def _fault(result: object, output: torch.Tensor, device: SandboxDevice) -> str | None:
    # A subclass could hold no memory, and compute when it is looked at.
    if type(result) not in (torch.Tensor, torch.nn.Parameter):
        return f"must be a plain torch.Tensor, and is of type {type(result).__name__}"

    assert isinstance(result, torch.Tensor)
    if result.layout is not torch.strided or result.is_nested or result.is_neg():
        return "must be a dense tensor that holds its values"
    if result.device != output.device or not device.holds(result):
        return "must be on the GPU. Allocate it with the device of an input"
    if result.shape != output.shape:
        return f"must have the shape {list(output.shape)}, and has {list(result.shape)}"
    if result.dtype != output.dtype:
        return f"must be {output.dtype}, and is {result.dtype}".replace("torch.", "")
    return None
