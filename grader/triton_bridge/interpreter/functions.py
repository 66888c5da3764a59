"""Run a kernel's Python with the meaning that the compiler gives it.

There an assigned number is a tensor, a loop's variable is a tensor, and `and`, `or`, `not`, `min` and `max`
work on blocks. A list is a tuple, and `assert` does nothing. A constexpr is kept as its plain value.
"""

import ast
import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import triton.language as tl
from triton.language.extra import cuda
from triton.language.extra import libdevice as libdevice_stubs
from triton.language.extra.cuda import gdc, libdevice
from triton.runtime import interpreter
from triton.runtime.jit import JITFunction, get_jit_fn_file_line

from grader.triton_bridge.interpreter.mapping import map_elementwise

_semantic = interpreter.interpreter_semantic
_rewritten: dict[Callable[..., Any], Callable[..., Any]] = {}


@contextmanager
def interpreting() -> Iterator[None]:
    """Make `triton.language` compute, where it normally builds IR."""
    scope = interpreter._patch_lang(SimpleNamespace(__globals__={"tl": tl, "core": tl.core}))
    try:
        scope.set_attr(JITFunction, "__call__", _run)
        scope.set_attr(tl.tensor, "__index__", lambda tensor: int(tensor.handle.data.item()))
        for module in (tl, tl.core):
            scope.set_attr(module, "range", _loop)
            scope.set_attr(module, "static_print", lambda *args, **kwargs: None)
            scope.set_attr(module, "condition", lambda condition, **hints: condition)
            scope.set_attr(module, "map_elementwise", map_elementwise)
            scope.set_attr(module, "dot_scaled", _with_constexpr_text(module.dot_scaled))

        for name, member in list(vars(tl.tensor).items()):
            if isinstance(member, JITFunction):
                scope.set_attr(tl.tensor, name, _as_method(member))

        for name, function in _LIBDEVICE.items():
            scope.set_attr(libdevice, name, function)
            scope.set_attr(libdevice_stubs, name, function)

        for module in (cuda, gdc):
            scope.set_attr(module, "gdc_wait", _kernels_never_overlap)
            scope.set_attr(module, "gdc_launch_dependents", _kernels_never_overlap)
        yield
    finally:
        scope.restore()


def runnable(function: Any) -> Callable[..., Any]:
    """A `triton.jit` function as plain Python, with its lines where they are in its file."""
    if function.fn not in _rewritten:
        file_name, first_line = get_jit_fn_file_line(function)
        tree = _Rewriter().visit(function.parse())
        ast.increment_lineno(ast.fix_missing_locations(tree), first_line - 1)

        scope = {**_BUILTINS, **{name: _bound(value) for name, value in function.get_capture_scope().items()}}
        defined: dict[str, Any] = {}
        exec(compile(tree, file_name, "exec", dont_inherit=True), scope, defined)

        (rewritten,) = defined.values()
        rewritten.__defaults__ = function.fn.__defaults__
        _rewritten[function.fn] = rewritten
    return _rewritten[function.fn]


def _run(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return runnable(function)(*args, **kwargs)


def _kernels_never_overlap() -> None:
    """So a dependent launch has nothing to wait for."""


def _as_method(function: Any) -> Callable[..., Any]:
    return lambda *args, **kwargs: _run(function, *args, **kwargs)


def _with_constexpr_text(builtin: Callable[..., Any]) -> Callable[..., Any]:
    def wrapped(value: Any) -> Any:
        return tl.constexpr(value) if isinstance(value, str) else value

    return lambda *args, **kwargs: builtin(
        *map(wrapped, args), **{name: wrapped(value) for name, value in kwargs.items()}
    )


def _with_semantic(builtin: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: builtin(*args, **{**kwargs, "_semantic": _semantic})


_LIBDEVICE = {
    name: _with_semantic(value) for name, value in vars(libdevice).items() if tl.core.is_builtin(value)
}


def _bound(value: Any) -> Any:
    """Patching a module misses the names that were imported from it."""
    if isinstance(value, tl.constexpr):
        return value.value
    if isinstance(value, JITFunction) or not callable(value):
        return value

    module, name = getattr(value, "__module__", None), getattr(value, "__name__", "")
    if module in (libdevice.__name__, libdevice_stubs.__name__):
        return _LIBDEVICE.get(name, value)
    if module == gdc.__name__:
        return _kernels_never_overlap
    if module in (tl.core.__name__, tl.math.__name__):
        return getattr(tl, name, None) or getattr(tl.math, name, None) or getattr(tl.core, name, value)
    return value


def _loop(*bounds: Any, step: Any = None, **hints: Any) -> Iterator[Any]:
    bounds = bounds if step is None else (*((0, *bounds)[-2:]), step)
    dtype = functools.reduce(
        _semantic.integer_promote_impl, (_assigned(bound).dtype for bound in bounds), tl.int32
    )
    return (_semantic.scalar_constant(value, dtype) for value in range(*bounds))


def _assigned(value: Any) -> Any:
    plain = value.value if isinstance(value, tl.constexpr) else value
    return _semantic.to_tensor(plain) if isinstance(plain, bool | int | float) else value


def _logical(is_and: bool, *operands: Callable[[], Any]) -> Any:
    tensors, value = [], None
    for operand in operands:
        if isinstance(value := operand(), tl.tensor):
            tensors.append(value)
        elif bool(value) != is_and:
            return value
    return (
        functools.reduce(_semantic.logical_and if is_and else _semantic.logical_or, tensors)
        if tensors
        else value
    )


def _extreme(plain: Callable[..., Any], on_tensors: str) -> Callable[..., Any]:
    def extreme(*values: Any, **options: Any) -> Any:
        if not any(isinstance(value, tl.tensor) for value in values):
            return plain(*values)
        return functools.reduce(functools.partial(getattr(tl, on_tensors), **options), values)

    return extreme


def _is_instance(value: Any, kind: Any) -> bool:
    is_plain = value is None or isinstance(value, int | float | str | tl.dtype)
    return isinstance(value, kind) or (is_plain and kind is tl.constexpr)


_BUILTINS = {
    "isinstance": _is_instance,
    "__value__": lambda constant: getattr(constant, "value", constant),
    "range": _loop,
    "min": _extreme(min, "minimum"),
    "max": _extreme(max, "maximum"),
    "__tuple__": tuple,
    "__assigned__": _assigned,
    "__logical__": _logical,
    "__not__": lambda value: _semantic.not_(value) if isinstance(value, tl.tensor) else not value,
}


class _Rewriter(ast.NodeTransformer):
    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        # Annotations and defaults were evaluated once already, in a scope that may be gone.
        node.returns, node.args.defaults = None, []
        for argument in node.args.args:
            argument.annotation = None
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        node.value = self._assigned(self.visit(node.value))
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.value is not None:
            value = self.visit(node.value)
            node.value = (
                value if ast.unparse(node.annotation).endswith("constexpr") else self._assigned(value)
            )
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.copy_location(ast.Pass(), node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        reads_value = node.attr == "value" and isinstance(node.ctx, ast.Load)
        return _call("__value__", node, node.value) if reads_value else node

    def visit_List(self, node: ast.List) -> ast.AST:
        self.generic_visit(node)
        return ast.copy_location(ast.Tuple(node.elts, node.ctx), node)

    def visit_ListComp(self, node: ast.ListComp) -> ast.AST:
        self.generic_visit(node)
        return _call("__tuple__", node, node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        nothing = ast.arguments(posonlyargs=[], args=[], kwonlyargs=[], kw_defaults=[], defaults=[])
        operands = [ast.Lambda(nothing, self.visit(value)) for value in node.values]
        return _call("__logical__", node, ast.Constant(isinstance(node.op, ast.And)), *operands)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        return _call("__not__", node, node.operand) if isinstance(node.op, ast.Not) else node

    def _assigned(self, value: ast.expr) -> ast.expr:
        if isinstance(value, ast.Tuple):
            value.elts = [
                item if isinstance(item, ast.Starred) else self._assigned(item) for item in value.elts
            ]
            return value
        return _call("__assigned__", value, value)


def _call(name: str, place: ast.expr, *arguments: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(arguments), []), place)
