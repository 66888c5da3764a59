"""What the judge looks for in reference.py: where each name is defined, and names that only look like one."""

import ast
import difflib
import re
from collections.abc import Iterator

from grader.problems import Problem
from grader.problems.modules import REFERENCE_FILE
from grader.verify.finding import Finding

_HOOKS = ("reference", "CASES", "BENCHMARK", "VALUE_KINDS", "BENCHMARK_TILE", "work", "baseline", "check")

# What other judges call a checker.
_CHECKER = re.compile(
    r"checker|compare|validat|verif|judge|is_correct|check_(out|answer|result)", re.IGNORECASE
)


def check_hooks(problem: Problem) -> Iterator[Finding]:
    """Warnings, since reference.py may define any name. One that the file itself uses is left alone."""
    tree, lines = ast.parse(problem.reference_source), _lines(problem)
    used = {
        node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    }
    known = {*_HOOKS, *used, *(output.checker for output in problem.spec.outputs)}
    hooks = {hook.lower(): hook for hook in _HOOKS}

    for name, line in lines.items():
        if name in known:
            continue

        if _CHECKER.match(name):
            advice = f'If it judges an output, give that argument checker = "{name}" in problem.toml.'
        elif nearest := difflib.get_close_matches(name.lower(), hooks, n=1, cutoff=0.7):
            advice = f"Did you mean {hooks[nearest[0]]}?"
        else:
            continue
        yield Finding(REFERENCE_FILE, True, f"{name} is never used. {advice}", line, warning=True)


def line_of_hook(problem: Problem, fault: str) -> int | None:
    """Where the name with which `fault` begins is defined."""
    return _lines(problem).get(re.split(r"\W", fault)[0])


def _lines(problem: Problem) -> dict[str, int]:
    lines = {}
    for statement in ast.parse(problem.reference_source).body:
        match statement:
            case ast.FunctionDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
                lines[name] = statement.lineno
            case ast.Assign(targets=targets):
                lines |= {each.id: statement.lineno for each in targets if isinstance(each, ast.Name)}
    return lines
