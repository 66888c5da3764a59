"""Sees each torch operation in `solve`: records what the problem allows on data, and refuses the rest."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode

from grader.dispatching import DispatchMode, tensors_in
from grader.operators import ARITHMETIC, family_of
from grader.problems.spec import TorchUse
from grader.recording.operators import OperatorError
from grader.recording.recorder import Recorder
from grader.toolchains.triton.torch_operators import record_operator

_ALLOCATIONS = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
_FILLED_WITH = {"zeros": 0, "zeros_like": 0, "new_zeros": 0, "ones": 1, "ones_like": 1, "new_ones": 1}
_FILLED_WITH_ARGUMENT = {"full": 1, "full_like": 1, "new_full": 2}
_HARMLESS = {"_unsafe_view", "record_stream", "is_pinned", "is_same_size"}
_HOST_READS = {"cpu", "numpy", "tolist", "__array__"}
_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_MAX_NAMES_SHOWN = 20


class Allowance(NamedTuple):
    uses: Sequence[TorchUse] = ()
    operators: frozenset[str] = frozenset()
    scalar_arithmetic: bool = False


@contextmanager
def watching_torch(recorder: Recorder, allowed: Allowance) -> Iterator[None]:
    # Autograd takes layer_norm or conv2d apart, differently on each device. Without it they arrive whole.
    whole = torch._C._AutoDispatchBelowAutograd() if allowed.operators else nullcontext()
    with whole, _HostReads(recorder), _Operations(recorder, allowed):
        yield


def _refuse_host_read(recorder: Recorder) -> None:
    recorder.violate(
        "host_read",
        "solve reads the data on the host. It must stay on the device, where the kernels are replayed on new "
        "values. Index inputs may be read, and print(tensor) is fine.",
    )


def _is_composite(operation: Any) -> bool:
    """The operation's own method would count decompositions in Python, which the dispatcher cannot call."""
    return bool(torch._C._dispatch_has_kernel_for_dispatch_key(operation.name(), _COMPOSITE))


class _HostReads(TorchFunctionMode):
    """On the CPU these calls share memory and never reach the dispatcher."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self._recorder = recorder

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        reads = getattr(function, "__name__", "") in _HOST_READS and not self._recorder.paused
        if reads and self._recorder.holds_data(args[0]):
            _refuse_host_read(self._recorder)
        return function(*args, **(kwargs or {}))


class _Operations(DispatchMode):
    def __init__(self, recorder: Recorder, allowed: Allowance) -> None:
        super().__init__()
        self._recorder = recorder
        self._allowed = allowed

    def __torch_dispatch__(
        self, operation: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        name = operation.overloadpacket.__name__
        if self._recorder.paused or name in _HARMLESS:
            return operation(*args, **kwargs)

        tensors = tensors_in(args, kwargs)
        refusal = None
        if any(map(self._recorder.needs_steps, tensors)) and self._may_compute(name, tensors):
            try:
                return record_operator(self._recorder, operation, args, kwargs)
            except OperatorError as error:
                refusal = f"This call of {family_of(name)} cannot be replayed: it has {error}."

        if self._allowed.operators and _is_composite(operation):
            with self:
                return operation._op_dk(_COMPOSITE, *args, **kwargs)
        if operation.is_view or torch.Tag.inplace_view in operation.tags:
            return operation(*args, **kwargs)
        return self._move_or_refuse(operation, args, kwargs, refusal)

    def _may_compute(self, name: str, tensors: Sequence[torch.Tensor]) -> bool:
        is_arithmetic = family_of(name) in ARITHMETIC and all(tensor.numel() == 1 for tensor in tensors)
        return family_of(name) in self._allowed.operators or (
            is_arithmetic and self._allowed.scalar_arithmetic
        )

    def _move_or_refuse(self, operation: Any, args: Sequence[Any], kwargs: Any, refusal: str | None) -> Any:
        name, tensors = operation.overloadpacket.__name__, tensors_in(args, kwargs)
        on_data = any(map(self._recorder.holds_data, tensors))

        copies_into = name == "copy_" or (name == "fill_" and isinstance(args[1], torch.Tensor))
        if copies_into and on_data:
            self._copy(args[1], args[0])
            return operation(*args, **kwargs)

        result = operation(*args, **kwargs)
        if isinstance(result, torch.Tensor) and result.layout is torch.strided:
            self._recorder.know(result)
        if not copies_into and self._record_without_reading(name, args, result):
            return result

        if on_data:
            self._record_on_data(name, args, result, refusal)
        elif operation._schema.is_mutable:
            for tensor in tensors:
                self._recorder.computed(tensor)
        return result

    def _record_without_reading(self, name: str, args: Sequence[Any], result: Any) -> bool:
        """Handle the operations whose result does not depend on any tensor's contents."""
        if name in _ALLOCATIONS:
            self._recorder.allocated(result, poison=True)
        elif name in _FILLED_WITH or name in _FILLED_WITH_ARGUMENT:
            self._recorder.allocated(result)
            self._fill(
                result, _FILLED_WITH[name] if name in _FILLED_WITH else args[_FILLED_WITH_ARGUMENT[name]]
            )
        elif name in ("zero_", "fill_"):
            self._fill(result, args[1] if name == "fill_" else 0)
        else:
            return False
        return True

    def _record_on_data(self, name: str, args: Sequence[Any], result: Any, refusal: str | None) -> None:
        if name in ("clone", "_to_copy"):
            self._recorder.allocated(result)
            self._copy(args[0], result)
        elif name == "constant_pad_nd" and min(args[1], default=0) >= 0:
            self._pad(result, *args)
        elif name == "cat":
            self._concatenate(result, *args)
        elif name == "stack":
            self._stack(result, *args)
        elif name == "_local_scalar_dense":
            _refuse_host_read(self._recorder)
        else:
            self._recorder.violate("torch", refusal or self._refusal(name))

    def _refusal(self, name: str) -> str:
        message = f"torch computes on the data here ({name.strip('_')}). That work belongs in a kernel."
        if len(self._allowed.operators) > _MAX_NAMES_SHOWN:
            return f"{message} It is not among the operators that this problem allows."
        if self._allowed.operators:
            return f"{message} This problem allows only {', '.join(sorted(self._allowed.operators))}."
        return (
            message + " torch may compute only on tensors of one element." * self._allowed.scalar_arithmetic
        )

    def _fill(self, target: torch.Tensor, value: float) -> None:
        if self._recorder.holds_data(target):
            self._require("fill")
        self._recorder.filled(target, value)

    def _copy(self, source: torch.Tensor, target: torch.Tensor) -> None:
        if self._recorder.holds_data(source) and source.device != target.device:
            _refuse_host_read(self._recorder)
            return

        self._require("copy" if source.dtype == target.dtype else "convert")
        self._recorder.copying(source, target)

    def _pad(
        self, result: torch.Tensor, source: torch.Tensor, padding: Sequence[int], value: float = 0
    ) -> None:
        self._recorder.allocated(result)
        self._fill(result, value)

        inner = result
        for axis, before in enumerate(padding[::2], start=1):
            inner = inner.narrow(-axis, before, source.shape[-axis])
        self._copy(source, inner)

    def _concatenate(self, result: torch.Tensor, sources: Sequence[torch.Tensor], axis: int = 0) -> None:
        self._recorder.allocated(result)
        sources = [source for source in sources if source.numel()]
        for source, part in zip(
            sources, result.split([source.shape[axis] for source in sources], axis), strict=True
        ):
            self._copy(source, part)

    def _stack(self, result: torch.Tensor, sources: Sequence[torch.Tensor], axis: int = 0) -> None:
        self._recorder.allocated(result)
        for source, part in zip(sources, result.unbind(axis), strict=True):
            self._copy(source, part)

    def _require(self, use: TorchUse) -> None:
        if use not in self._allowed.uses:
            self._recorder.violate(
                "torch", f"In this problem torch may not {use} the data. Do that in a kernel."
            )
