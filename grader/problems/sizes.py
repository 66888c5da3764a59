"""Integer expressions over a problem's sizes, such as `K // 32`."""

import ast
import operator
import re
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache

_OPERATORS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}

# Python 3.11.7 and some earlier releases raise SystemError if two threads are in `ast.parse` at once.
_PARSING = threading.Lock()


class ShapeError(ValueError):
    def __init__(self, argument: str, complaint: str) -> None:
        super().__init__(f"{argument} {complaint}")
        self.argument = argument


def evaluate(expression: str, sizes: Mapping[str, int]) -> int:
    """Raise ValueError for anything but names in `sizes`, integers, brackets and + - * //."""

    def value(node: ast.expr) -> int:
        match node:
            case ast.Constant(value=int(number)):
                return number
            case ast.Name(id=name) if name in sizes:
                return sizes[name]
            case ast.Name(id=name):
                raise ValueError(f"{name} in {expression!r} is not a size of any input")
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -value(operand)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](value(left), value(right))
        raise ValueError(f"{expression!r} may hold only sizes, integers and + - * //")

    try:
        return value(_parsed(expression))
    except (SyntaxError, ZeroDivisionError, RecursionError, MemoryError) as error:
        raise ValueError(f"{expression[:100]!r} is not a valid size") from error


@lru_cache(1024)
def _parsed(expression: str) -> ast.expr:
    with _PARSING:
        return ast.parse(expression.strip(), mode="eval").body


def names_in(expression: str) -> list[str]:
    return re.findall(r"\b[^\W\d]\w*", expression)


def size_sources(
    shapes: Mapping[str, Sequence[str]], known: Collection[str]
) -> Iterator[tuple[str, str, int]]:
    """Each further size that the shapes give, with the argument and the axis from which it is read.

    Plain names come first. An axis such as `M + 1` gives its one unknown size, unless it divides.
    """
    axes = [(name, axis, size) for name, shape in shapes.items() for axis, size in enumerate(shape)]
    axes.sort(key=lambda each: not each[2].isidentifier())

    found = set(known)
    while True:
        for name, axis, expression in axes:
            unknown = [size for size in names_in(expression) if size not in found]
            if len(unknown) == 1 and "//" not in expression:
                found.add(unknown[0])
                yield unknown[0], name, axis
                break
        else:
            return


def bind_sizes(
    declared: Mapping[str, Sequence[str]], given: Mapping[str, tuple[int, ...]], scalars: Mapping[str, int]
) -> dict[str, int]:
    """Read the sizes off the given shapes and scalars. Raise `ShapeError` if an argument does not fit."""
    shapes = {name: shape for name, shape in given.items() if name in declared}
    for name, shape in shapes.items():
        if len(shape) != len(declared[name]):
            wanted = ", ".join(declared[name])
            raise ShapeError(name, f"must have the shape [{wanted}], and has {list(shape)}")

    sizes = dict(scalars)
    for size, name, axis in size_sources({name: declared[name] for name in shapes}, scalars):
        at_zero, at_one = (evaluate(declared[name][axis], {**sizes, size: value}) for value in (0, 1))
        sizes[size] = max(0, (shapes[name][axis] - at_zero) // (at_one - at_zero or 1))

    for name, shape in shapes.items():
        needed = [evaluate(size, sizes) for size in declared[name]]
        if list(shape) != needed:
            wanted = ", ".join(declared[name])
            raise ShapeError(name, f"must have the shape [{wanted}] = {needed}, and has {list(shape)}")
    return sizes
