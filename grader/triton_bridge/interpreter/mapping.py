"""`tl.map_elementwise`, which Triton's interpreter lacks."""

from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime.interpreter import TensorHandle, interpreter_semantic


def map_elementwise(scalar_fn: Any, *args: Any, pack: int = 1) -> Any:
    """One call takes `pack` neighbours of each argument in turn, and returns as many of each result."""
    blocks = interpreter_semantic.broadcast_tensors(*args)
    shape = list(blocks[0].handle.data.shape)
    groups = [block.handle.data.reshape(-1, pack, 1) for block in blocks]

    calls = []
    for elements in zip(*groups, strict=True):
        returned = scalar_fn(
            *(
                tl.tensor(TensorHandle(element, block.dtype), block.dtype)
                for group, block in zip(elements, blocks, strict=True)
                for element in group
            )
        )
        is_single = not isinstance(returned, tuple)
        calls.append(list(map(interpreter_semantic.to_tensor, [returned] if is_single else returned)))

    results = []
    for first in range(0, len(calls[0]), pack):
        dtype = calls[0][first].dtype
        data = np.concatenate([each.handle.data for call in calls for each in call[first : first + pack]])
        results.append(tl.tensor(TensorHandle(data.reshape(shape), dtype), tl.block_type(dtype, shape)))
    return results[0] if is_single else tuple(results)
