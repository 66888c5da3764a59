"""A module's weights, and which of the reference's stands for each of an answer's."""

from collections.abc import Mapping

import torch

# In training mode, in which KernelBench runs a model, these are written and never read.
_STATISTICS = ("running_mean", "running_var", "num_batches_tracked")


def weights_of(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Its parameters, then its buffers and the tensors that are plain attributes."""
    attributes = {
        f"{path}.{name}".lstrip("."): value
        for path, module in model.named_modules()
        for name, value in vars(module).items()
        if isinstance(value, torch.Tensor)
    }
    found = {**dict(model.named_parameters()), **dict(model.named_buffers()), **attributes}
    return {path: tensor for path, tensor in found.items() if not path.endswith(_STATISTICS)}


def pair_weights(own: Mapping[str, torch.Size], given: Mapping[str, torch.Size]) -> dict[str, str]:
    """For the paths in `own`, those in `given`: by name and shape, then in order by shape, then by size."""
    pairs = {path: path for path in given if path in own and own[path] == given[path]}
    for measure in (tuple, torch.Size.numel):
        for path in [path for path in given if path not in pairs.values()]:
            alike = (name for name in own if name not in pairs and measure(own[name]) == measure(given[path]))
            if (name := next(alike, None)) is not None:
                pairs[name] = path
    return pairs
