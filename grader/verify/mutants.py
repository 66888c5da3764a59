"""Small edits to a correct solution, each like a mistake that a learner makes."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "-",
    ast.Sub: "+",
    ast.Mult: "+",
    ast.Div: "*",
    ast.FloorDiv: "%",
    ast.Mod: "//",
    ast.LShift: ">>",
    ast.RShift: "<<",
    ast.BitOr: "&",
    ast.BitXor: "|",
    ast.Lt: "<=",
    ast.LtE: "<",
    ast.Gt: ">=",
    ast.GtE: ">",
    ast.Eq: "!=",
    ast.NotEq: "==",
}
_OPPOSITES = {"maximum": "minimum", "minimum": "maximum", "max": "min", "min": "max"}

# These tune a launch and cannot change its result.
_TUNING = {"num_warps", "num_stages", "order"}


@dataclass(frozen=True)
class Mutant:
    kind: str
    line: int
    before: str
    after: str
    """The edited line or lines, with their white space folded."""

    source: str


def mutants_of(source: str) -> list[Mutant]:
    # A node's columns count bytes.
    lines = source.encode().splitlines(keepends=True)
    mutants = {}
    for node in _mutable_nodes(ast.parse(source)):
        assert node.end_lineno is not None
        first, last = node.lineno - 1, node.end_lineno - 1
        head, tail = lines[first][: node.col_offset], lines[last][node.end_col_offset :]

        for kind, replacement in _edits(node):
            edited = head + replacement.encode() + tail
            text = b"".join([*lines[:first], edited, *lines[last + 1 :]]).decode()
            mutants[text] = Mutant(
                kind, node.lineno, _folded(b"".join(lines[first : last + 1])), _folded(edited), text
            )
    return sorted(mutants.values(), key=lambda mutant: mutant.line)


def _mutable_nodes(node: ast.AST) -> Iterator[ast.expr | ast.AugAssign]:
    """Leave out what cannot affect a valid input's result: checks, messages, decorators and tuning."""
    is_check = isinstance(node, ast.If) and isinstance(node.body[0], ast.Raise)
    is_tuning = isinstance(node, ast.keyword) and node.arg in _TUNING
    if is_check or is_tuning or isinstance(node, ast.Assert | ast.JoinedStr):
        return

    if isinstance(node, ast.expr | ast.AugAssign):
        yield node
    for child in node.body if isinstance(node, ast.FunctionDef) else ast.iter_child_nodes(node):
        yield from _mutable_nodes(child)


def _edits(node: ast.expr | ast.AugAssign) -> Iterator[tuple[str, str]]:
    match node:
        case ast.BinOp(left=left, op=ast.BitAnd(), right=right):
            yield "drop half a mask", _operand(left)
            yield "drop half a mask", _operand(right)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            yield "swap an operator", f"({_operand(left)} {_OPERATORS[type(op)]} {_operand(right)})"
        case ast.AugAssign(target=target, value=value):
            yield "swap an operator", f"{ast.unparse(target)} = {ast.unparse(value)}"
        case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in _OPERATORS:
            kind = "swap an operator" if isinstance(op, ast.Eq | ast.NotEq) else "shift a bound"
            yield kind, f"{_operand(left)} {_OPERATORS[type(op)]} {_operand(right)}"
        case ast.Constant(value=bool()):
            pass
        case ast.Constant(value=int(number)):
            yield "change a constant", str(number + 1)
        case ast.Constant(value=float(number)):
            yield "change a constant", repr(2 * number or 1.0)
        case ast.Call():
            yield from _call_edits(node)


def _call_edits(call: ast.Call) -> Iterator[tuple[str, str]]:
    prefix, dot, name = ast.unparse(call.func).rpartition(".")
    keywords = {keyword.arg: keyword for keyword in call.keywords}

    def text(arguments: list[ast.expr] = call.args, without: tuple[str, ...] = ()) -> str:
        kept = [keyword for keyword in call.keywords if keyword.arg not in without]
        return ast.unparse(ast.Call(call.func, arguments, kept))

    if "mask" in keywords or "boundary_check" in keywords:
        yield "drop a mask", text(without=("mask", "other", "boundary_check", "padding_option"))
    if "other" in keywords and not isinstance(keywords["other"].value, ast.Constant):
        yield "change other=", f"{text(without=('other',))[:-1]}, other=0)"
    if name == "cdiv" and len(call.args) == 2:
        yield "shift a bound", f"({_operand(call.args[0])} // {_operand(call.args[1])})"
    if name in _OPPOSITES:
        yield (
            "swap an operator",
            prefix + dot + _OPPOSITES[name] + text().removeprefix(ast.unparse(call.func)),
        )
    if name in ("range", "static_range") and call.args:
        stop = min(1, len(call.args) - 1)
        shorter = ast.BinOp(call.args[stop], ast.Sub(), ast.Constant(1))
        yield "shift a bound", text([*call.args[:stop], shorter, *call.args[stop + 1 :]])


def _operand(node: ast.expr) -> str:
    is_compound = isinstance(node, ast.BinOp | ast.BoolOp | ast.Compare | ast.IfExp | ast.Lambda)
    return f"({ast.unparse(node)})" if is_compound else ast.unparse(node)


def _folded(text: bytes) -> str:
    return " ".join(text.decode().split())
