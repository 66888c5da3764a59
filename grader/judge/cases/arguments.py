"""One set of values for `solve`, checked against the problem's signature."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import torch

from grader.authoring import Inputs
from grader.devices.arena import round_up
from grader.messages import GUARD_BYTES, Scalar, Slot
from grader.problems.signatures import CudaParameter, dtype_of, stride_of
from grader.problems.sizes import bind_sizes, evaluate
from grader.problems.spec import DType, Spec, TensorArgument

ALIGNMENT = 512


@dataclass(frozen=True)
class Arguments:
    inputs: Inputs
    """Every argument but the pure outputs, in the signature's order."""

    sizes: Mapping[str, int]
    layout: Mapping[str, Slot | Scalar]
    arena_bytes: int

    @property
    def slots(self) -> dict[str, Slot]:
        return {name: place for name, place in self.layout.items() if isinstance(place, Slot)}

    @property
    def elements(self) -> int:
        return sum(math.prod(slot.shape) for slot in self.slots.values())

    @property
    def has_output(self) -> bool:
        return any(slot.role != "in" and math.prod(slot.shape) for slot in self.slots.values())

    @property
    def device(self) -> torch.device:
        tensors = (value for value in self.inputs.values() if isinstance(value, torch.Tensor))
        return next((tensor.device for tensor in tensors), torch.device("cpu"))

    def on_host(self) -> "Arguments":
        return self.moved_to("cpu")

    def moved_to(self, device: str) -> "Arguments":
        inputs = {
            name: value.to(device) if isinstance(value, torch.Tensor) else value
            for name, value in self.inputs.items()
        }
        return replace(self, inputs=inputs)

    def cuda_numbers(self, parameters: Iterable[CudaParameter]) -> tuple[int, ...]:
        """The values of the parameters that are no arguments, or are choices."""
        strides = {
            stride_of(name, axis): stride
            for name, slot in self.slots.items()
            for axis, stride in enumerate(slot.strides or ())
        }
        chosen = {**self.inputs, **{dtype_of(name): slot.dtype for name, slot in self.slots.items()}}

        def number(parameter: CudaParameter) -> int:
            value = parameter.value
            if parameter.choices:
                return parameter.choices.index(chosen[value])
            return strides[value] if value in strides else evaluate(value, self.sizes)

        return tuple(number(each) for each in parameters if each.choices or each.value not in self.layout)

    def copies(self) -> list[Any]:
        return [value.clone() if isinstance(value, torch.Tensor) else value for value in self.inputs.values()]


def bind(spec: Spec, inputs: Inputs) -> Arguments:
    """Lay the arguments out in the arena. Raise ValueError if they do not fit the signature."""
    names = [argument.name for argument in spec.inputs]
    if set(inputs) != set(names):
        raise ValueError(f"the inputs must be {', '.join(names)}, and are {', '.join(inputs)}")

    tensors = {name: value for name, value in inputs.items() if isinstance(value, torch.Tensor)}
    for argument in spec.inputs:
        if isinstance(argument, TensorArgument):
            if argument.name not in tensors:
                raise ValueError(f"{argument.name} must be a tensor")
        elif type(inputs[argument.name]).__name__ != argument.type:
            raise ValueError(f"{argument.name} must be of type {argument.type}")

    sizes = bind_sizes(
        {tensor.name: tensor.shape for tensor in spec.tensors},
        {name: tuple(value.shape) for name, value in tensors.items()},
        {name: int(inputs[name]) for name in spec.scalar_sizes},
    )

    layout: dict[str, Slot | Scalar] = {}
    offset = GUARD_BYTES
    for argument in spec.arguments:
        if isinstance(argument, TensorArgument):
            dtype = _dtype_of(argument, spec, tensors)
            shape = tuple(evaluate(size, sizes) for size in argument.shape)
            if min(shape, default=0) < 0:
                raise ValueError(f"{argument.name} would have the shape {list(shape)}")

            view = tensors[argument.name] if argument.strided else None
            size = (math.prod(shape) if view is None else _reach(view)) * getattr(torch, dtype).itemsize
            layout[argument.name] = Slot(
                name=argument.name,
                role=argument.role,
                offset=offset,
                size=size,
                shape=shape,
                dtype=dtype,
                index=argument.index,
                strides=None if view is None else view.stride(),
                start=0 if view is None else int(view.storage_offset()),
            )
            offset += round_up(size, ALIGNMENT) + 2 * GUARD_BYTES
        else:
            layout[argument.name] = Scalar.model_validate({"value": inputs[argument.name]})

    return Arguments({name: inputs[name] for name in names}, sizes, layout, offset - GUARD_BYTES)


def rebind(spec: Spec, inputs: Inputs, like: Arguments) -> Arguments:
    """As `bind`, and much quicker if only the tensors' values differ from those of `like`."""
    if inputs.keys() != like.inputs.keys() or any(
        _form(inputs[n]) != _form(v) for n, v in like.inputs.items()
    ):
        return bind(spec, inputs)
    return replace(like, inputs={name: inputs[name] for name in like.inputs})


def _form(value: object) -> object:
    if isinstance(value, torch.Tensor):
        return value.shape, value.dtype, value.stride(), value.storage_offset()
    return repr(value)


def from_lists(spec: Spec, values: Mapping[str, Any], device: torch.device) -> Inputs:
    """Turn an example's nested lists into tensors."""
    inputs = dict(values)
    for argument in spec.inputs:
        if argument.name not in values:
            continue
        if isinstance(argument, TensorArgument):
            dtype = getattr(torch, argument.dtypes[0])
            inputs[argument.name] = torch.tensor(values[argument.name], dtype=dtype).to(device)
        elif argument.type == "float":
            inputs[argument.name] = float(values[argument.name])
    return inputs


def _reach(view: torch.Tensor) -> int:
    """The number of elements from the start of its storage to its last one."""
    last = sum((length - 1) * stride for length, stride in zip(view.shape, view.stride(), strict=True))
    return int(view.storage_offset()) + (last + 1 if view.numel() else 0)


def _dtype_of(argument: TensorArgument, spec: Spec, tensors: Mapping[str, torch.Tensor]) -> DType:
    """An output that may have several dtypes takes that of the first input that may too."""
    if argument.role == "out":
        if len(argument.dtypes) == 1:
            return argument.dtypes[0]
        deciding = next(other for other in spec.tensors if other.name in tensors and len(other.dtypes) > 1)
    else:
        deciding = argument

    for dtype in argument.dtypes:
        if tensors[deciding.name].dtype == getattr(torch, dtype):
            return dtype
    raise ValueError(
        f"{argument.name} must be {' or '.join(argument.dtypes)}, not {tensors[deciding.name].dtype}"
    )
