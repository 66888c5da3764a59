"""One launch stub for nearly every kernel, where Triton 3.6 would run gcc for each signature.

The driver reads only as many parameters as a kernel has, and only as many bytes of each. So a stub that takes
64-bit words can launch any kernel whose arguments are pointers and numbers. The zeros that fill it up serve
as the two null pointers to scratch memory that Triton appends.
"""

import functools
import struct
from collections.abc import Sequence
from typing import Any

import torch
from triton.backends.nvidia import driver as nvidia

_WORDS = 64
_SCRATCH_POINTERS = 2
_FORMATS = {"i1": "?", "u1": "?", "i32": "i", "u32": "I", "i64": "q", "u64": "Q", "fp32": "f", "fp64": "d"}


def share_one_stub() -> None:
    """Patches Triton for this process and its forks. Later versions have a single stub of their own."""
    if not hasattr(nvidia, "make_launcher"):
        return

    own_launcher = nvidia.CudaLauncher
    stub = nvidia.compile_module_from_src(
        src=nvidia.make_launcher({}, dict.fromkeys(range(_WORDS), "u64"), None),
        name="__triton_launcher",
        library_dirs=nvidia.library_dirs(),
        include_dirs=nvidia.include_dirs,
        libraries=nvidia.libraries,
    )

    def launcher(source: Any, metadata: Any) -> Any:
        own = functools.cache(lambda: own_launcher(source, metadata))
        if metadata.global_scratch_size or metadata.profile_scratch_size:
            return own()

        kinds = list(source.signature.values())
        options = (metadata.launch_cooperative_grid, metadata.launch_pdl, None, None)

        def launch(*values: Any) -> None:
            grid_stream_and_function, metadata_and_hooks, arguments = values[:5], values[5:9], values[9:]
            if (words := as_words(kinds, arguments)) is None:
                own()(*values)
            else:
                stub.launch(*grid_stream_and_function, *options, *metadata_and_hooks, *words)

        return launch

    nvidia.CudaLauncher = launcher


def as_words(kinds: Sequence[Any], arguments: Sequence[Any]) -> list[int] | None:
    """None for anything unusual. Triton's own stub then launches it, or says what is wrong with it."""
    if len(kinds) != len(arguments):
        return None

    words = []
    for kind, argument in zip(kinds, arguments, strict=True):
        if kind == "constexpr":
            continue
        if isinstance(argument, torch.Tensor):
            if not (argument.is_cuda and kind[0] == "*"):
                return None
            words.append(argument.data_ptr())
        else:
            try:
                words.append(int.from_bytes(struct.pack(f"<{_FORMATS[kind]}", argument), "little"))
            except (KeyError, OverflowError, struct.error):
                return None

    room = _WORDS - len(words)
    return words + [0] * room if room >= _SCRATCH_POINTERS else None
