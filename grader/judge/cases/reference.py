"""A problem's Python. It is the instructor's, so it is trusted, and runs in the judge alone."""

import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import torch

from grader.authoring import Case, Free, Within, Work
from grader.judge.cases.modules import run_reference
from grader.judge.cases.value_kinds import ValueKind, inferred_kinds
from grader.problems import Problem, ProblemError

_REQUIRED = ("reference", "CASES", "BENCHMARK", "work")

_loaded: dict[tuple[Path, str], "Reference"] = {}
_loading = threading.Lock()


@dataclass(frozen=True)
class Reference:
    compute: Callable[..., Mapping[str, torch.Tensor | Free | Within]]
    cases: Sequence[Case]
    benchmarks: Sequence[Case]
    work: Callable[..., Work]
    baselines: Sequence[Callable[..., object]]
    check: Callable[..., object] | None
    value_kinds: Sequence[ValueKind] = ()
    benchmark_tile: Mapping[str, int] | None = None
    checkers: Mapping[str, Callable[..., object]] = field(default_factory=dict)
    """By the name of the output."""

    groups: Mapping[str, Sequence[Case]] = field(default_factory=dict)

    def only(self, names: frozenset[str] | None) -> Self:
        if names is None:
            return self
        return replace(self, cases=tuple(case for case in self.cases if case.name in names), benchmarks=())


def load_reference(problem: Problem) -> Reference:
    key = (problem.folder, problem.version)
    with _loading:
        if key not in _loaded:
            _loaded[key] = _execute(problem)
        return _loaded[key]


def _execute(problem: Problem) -> Reference:
    try:
        names = vars(run_reference(problem))
    except (Exception, SystemExit) as error:
        raise ProblemError(problem.folder, [f"reference.py: {type(error).__name__}: {error}"]) from error

    checkers = [output.checker for output in problem.spec.outputs if output.checker]
    faults = [f"reference.py: {name} is not defined" for name in (*_REQUIRED, *checkers) if name not in names]
    faults = faults or [f"reference.py: {fault}" for fault in _faults_in_types(names, checkers)]
    if not faults:
        benchmarks, groups = _benchmarks_in(names), _groups_in(names)
        cases = [case for group in groups.values() for case in group] or names["CASES"]
        faults = [*_repeated_names("cases", cases), *_repeated_names("benchmarks", benchmarks)]
        if not any(case.cpu for case in cases) and not problem.spec.kernelbench:
            faults.append("reference.py: no case is small enough for the virtual GPU")
        faults += (f"reference.py: {fault}" for fault in _faults_in_hard_values(names))
        faults += (f"reference.py: {fault}" for fault in _faults_in_groups(groups, problem.spec.groups))
    if faults:
        raise ProblemError(problem.folder, faults)

    if "VALUE_KINDS" in names:
        kinds = [ValueKind(name, make) for name, make in names["VALUE_KINDS"].items()]
    else:
        arguments = [argument.name for argument in problem.spec.arguments]
        kinds = inferred_kinds(cases, benchmarks[-1], arguments)

    return Reference(
        compute=names["reference"],
        cases=cases,
        groups=groups,
        benchmarks=benchmarks,
        work=names["work"],
        baselines=[baseline] if callable(baseline := names.get("baseline")) else list(baseline or ()),
        check=names.get("check"),
        value_kinds=kinds,
        benchmark_tile=names.get("BENCHMARK_TILE"),
        checkers={each.name: names[each.checker] for each in problem.spec.outputs if each.checker},
    )


def _benchmarks_in(names: Mapping[str, Any]) -> list[Case]:
    return [names["BENCHMARK"]] if isinstance(names["BENCHMARK"], Case) else list(names["BENCHMARK"])


def _groups_in(names: Mapping[str, Any]) -> Mapping[str, Sequence[Case]]:
    return names["CASES"] if isinstance(names["CASES"], Mapping) else {}


def _faults_in_groups(groups: Mapping[str, Sequence[Case]], weights: Mapping[str, float]) -> Iterator[str]:
    for name in weights:
        if name not in groups:
            yield f"CASES must be a dictionary with the key {name!r}, which is in problem.toml's [groups]"

    for name, cases in groups.items():
        if name not in weights:
            yield f"CASES has the group {name!r}, which needs a weight in problem.toml's [groups]"
        # Races, stray accesses and `max_block_reads` are looked for only in such cases.
        if not any(case.cpu for case in cases):
            yield f"CASES: the group {name!r} needs a case that is small enough for the virtual GPU"


def _repeated_names(what: str, cases: Sequence[Case]) -> list[str]:
    counts = Counter(case.name for case in cases)
    return [f"reference.py: two {what} are named {name!r}" for name, count in counts.items() if count > 1]


def _faults_in_types(names: Mapping[str, Any], checkers: Sequence[str]) -> Iterator[str]:
    for name in ("reference", "work", *checkers):
        if not callable(names[name]):
            yield f"{name} must be a function"

    if not all(map(_are_cases, _groups_in(names).values() or [names["CASES"]])):
        yield "CASES must be a list of Case, or a dictionary of such lists"
    if not (isinstance(names["BENCHMARK"], Case) or _are_cases(names["BENCHMARK"])):
        yield "BENCHMARK must be a Case, or a list of them"


def _are_cases(value: object) -> bool:
    return isinstance(value, Collection) and len(value) > 0 and all(isinstance(each, Case) for each in value)


def _faults_in_hard_values(names: Mapping[str, Any]) -> Iterator[str]:
    kinds, tile = names.get("VALUE_KINDS", {}), names.get("BENCHMARK_TILE", {})
    if not (isinstance(kinds, Mapping) and all(map(callable, kinds.values()))):
        yield "VALUE_KINDS must be a dictionary of names and functions"

    if not isinstance(tile, Mapping):
        yield "BENCHMARK_TILE must be a dictionary of names and sizes"
        return

    for name, size in tile.items():
        whole = _benchmarks_in(names)[-1].parameters.get(name)
        if not (isinstance(whole, int) and isinstance(size, int) and size > 0 and whole % size == 0):
            yield f"BENCHMARK_TILE: {name} must be a parameter of BENCHMARK, and a multiple of {size!r}"
