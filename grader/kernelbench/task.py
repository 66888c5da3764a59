"""What an imported problem's reference.py is made of. A task's Python is trusted, as any reference is."""

import copy
import inspect
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from types import FunctionType, ModuleType
from typing import Any, Literal

import torch
from torch.func import functional_call
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode

from grader.authoring import Draw, Inputs, Within, Work
from grader.devices.operators import tf32_allowed
from grader.kernelbench.products import CutToTf32
from grader.kernelbench.weights import weights_of

OUTPUT = "result"

# How far the elements of a weight that starts as a constant, such as a norm's, are moved apart.
_SPREAD = 0.25

Products = Literal["none", "float32", "tf32"]
"""The arithmetic in which a task's products and convolutions may be done, if it has any."""

# An output may be off by so many times what rounding costs the model itself. A long sum in float32 may lose
# several times as much in another order, and still a tenth of what it loses in TF32.
_MARGINS: dict[Products, int] = {"none": 3, "float32": 10, "tf32": 3}

# Where a threshold leaves fewer elements than this, their root mean square says nothing of that cost.
_SPARSE_SHARE = 0.25


class Task:
    def __init__(self, module: ModuleType, products: Products = "none") -> None:
        self._module = module
        self._products = products
        with torch.device("meta"):
            self.init_arguments = list(module.get_init_inputs())
            self._skeleton = self._model()
        self.weights = {f"self_{path.replace('.', '_')}": path for path in weights_of(self._skeleton)}
        self._parameters = list(inspect.signature(self._skeleton.forward).parameters)

    def _model(self) -> torch.nn.Module:
        model: torch.nn.Module = self._module.Model(*self.init_arguments)
        return model

    def inputs(self, batch: int | None = None) -> dict[str, Any]:
        """The task's own, then the weights, all on the default device."""
        names = vars(self._module) | ({"batch_size": batch} if batch else {})
        get_inputs = FunctionType(self._module.get_inputs.__code__, names)
        inputs = dict(zip(self._parameters, get_inputs(), strict=False))
        weights = (weight.detach() for weight in weights_of(self._model()).values())
        return inputs | dict(zip(self.weights, weights, strict=True))

    def signed(self, draw: Draw, batch: int | None = None) -> Inputs:
        return self._drawn(draw, batch, is_signed=True)

    def original(self, draw: Draw, batch: int | None = None) -> Inputs:
        return self._drawn(draw, batch, is_signed=False)

    def _drawn(self, draw: Draw, batch: int | None, *, is_signed: bool) -> Inputs:
        with torch.device(draw.device), _Randomness(draw.generator, is_signed):
            inputs = self.inputs(batch)

        for name in self.weights:
            weight = inputs[name]
            if weight.is_floating_point() and not weight.is_meta and weight.min() == weight.max():
                inputs[name] = weight + draw.uniform(*weight.shape, low=-_SPREAD, high=_SPREAD)
        return inputs

    def forward(self, *values: Any) -> Any:
        """`values` are the task's inputs, then the weights."""
        count = len(values) - len(self.weights)
        like = next(value for value in values if _is_float(value))

        # A call swaps the model's tensors, so threads cannot share one.
        model = copy.deepcopy(self._skeleton)
        statistics = {
            path: like.new_full(buffer.shape, path.endswith("running_var"), dtype=_dtype_for(buffer, like))
            for path, buffer in model.named_buffers()
        }
        weights = dict(zip(self.weights.values(), values[count:], strict=True))
        with torch.no_grad():
            return functional_call(model, statistics | weights, values[:count])

    def reference(self, *values: Any) -> Mapping[str, torch.Tensor | Within]:
        result = self.forward(*(value.double() if _is_float(value) else value for value in values))
        if not _is_float(result):
            return {OUTPUT: result}

        # Rounding at the end halves the memory in which the answer is held.
        is_sparse = torch.linalg.vector_norm(result, ord=0) < _SPARSE_SHARE * result.numel()
        if not any(_is_float(value) and value.dtype is torch.float64 for value in values):
            result = result.float()
        may_be_tight = is_sparse or self._products == "float32"
        return {OUTPUT: self._admitting_rounding(result, values) if may_be_tight else result}

    def _admitting_rounding(self, result: torch.Tensor, values: Sequence[Any]) -> Within:
        with CutToTf32() if self._products == "tf32" else nullcontext():  # type: ignore[no-untyped-call]
            rough = self.forward(*values)
        error = float((rough - result).abs_().nan_to_num_(0, 0).max())
        return Within(result, _MARGINS[self._products] * error)

    def baseline(self, *values: Any) -> Any:
        """In the arithmetic that an answer may use, so that no speed-up comes from that alone."""
        with tf32_allowed(self._products == "tf32", True), _FilledNumbers():
            return self.forward(*values)

    def work(self, *values: Any) -> Work:
        """As `Model` does it. torch counts the operations of products and convolutions, and no others."""
        shapes = [value.to("meta") if isinstance(value, torch.Tensor) else value for value in values]
        with FlopCounterMode(display=False) as counter:
            result = self.forward(*shapes)

        read = sum(value.nbytes for value in shapes if isinstance(value, torch.Tensor))
        return Work(counter.get_total_flops(), read, result.nbytes, is_reducible=True)


def _is_float(value: object) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point()


def _dtype_for(buffer: torch.Tensor, like: torch.Tensor) -> torch.dtype:
    return like.dtype if _is_float(buffer) else buffer.dtype


class _FilledNumbers(TorchFunctionMode):
    """`torch.tensor(0.0, device="cuda")` becomes a fill, since a CUDA graph cannot copy from the host."""

    def __torch_function__(
        self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if function is torch.tensor and args and isinstance(args[0], int | float):
            return torch.full((), *args, **(kwargs or {}))
        return function(*args, **(kwargs or {}))


class _Randomness(TorchDispatchMode):
    """Takes this thread's random numbers from a case's secret generator, since torch's own is shared."""

    def __init__(self, generator: torch.Generator, is_signed: bool) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._generator = generator
        self._is_signed = is_signed

    def __torch_dispatch__(
        self, operation: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if torch.Tag.nondeterministic_seeded not in operation.tags:
            return operation(*args, **(kwargs or {}))

        draw = operation.overloadpacket
        if self._is_signed and draw is torch.ops.aten.rand:
            draw = torch.ops.aten.randn
        return draw(*args, **{**(kwargs or {}), "generator": self._generator})
