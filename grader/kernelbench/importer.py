"""Writes a problem folder for a task of a KernelBench checkout."""

import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Literal

import torch

from grader.authoring import Draw
from grader.judge.cases.arguments import bind
from grader.judge.cases.reference import load_reference
from grader.judge.checks.answer import Answer
from grader.kernelbench.memory import limit_mb, needed_mb
from grader.kernelbench.survey import Survey, TaskError, survey
from grader.kernelbench.task import OUTPUT, Products, Task
from grader.problems import Problem, load_problem
from grader.source import decode_text

Requirement = Literal["kernel", "nothing", "no-torch"]

_RULES: dict[Requirement, tuple[str, str]] = {
    "kernel": (
        'operators = "all"',
        "A Triton kernel must compute some of the output. torch may do the rest.",
    ),
    "nothing": ('operators = "all"\nmin_launches = 0', "torch may do any of the work, or all of it."),
    "no-torch": ("operators = []", "Triton kernels must do the work. torch may allocate, fill and copy."),
}

_ARITHMETIC: dict[Products, tuple[float, str]] = {
    "none": (1e-4, ""),
    "float32": (1e-4, ' As in KernelBench, TF32 is too rough: give `tl.dot` `input_precision="ieee"`.'),
    # TF32 costs 1e-3 of each product.
    "tf32": (
        1e-2,
        " The tolerance is wider than KernelBench's: it admits TF32, which the baseline uses too.",
    ),
}

# Up to this, the arguments and the intermediate values suit the virtual GPU.
_SMALL_BYTES = 16 << 20

_REFERENCE = """import task
from grader.authoring import Case
from grader.kernelbench.task import Task

TASK = Task(task, products="{products}")
reference, baseline, work = TASK.reference, TASK.baseline, TASK.work

CASES = [
{cases}]
BENCHMARK = Case("signed values", TASK.signed)
VALUE_KINDS = {{"KernelBench's own values": TASK.original}}
"""

_STATEMENT = """Write a class `ModelNew` that computes what this `Model` does. {rule}

It is built with `get_init_inputs()` and stays in training mode. In each call its weights are replaced by the
arguments named `self_...`, and what torch has made of them is made again. The inputs must not be changed.

This is stricter than KernelBench, and scores cannot be compared. The inputs are drawn both as below and with
`randn` for `rand`, the weights are new in every call, and the reference runs in float64.{remarks}

````python
{source}
````

The task is from KernelBench, whose licence is in the problem's folder.
"""


@dataclass(frozen=True)
class Options:
    require: Requirement = "kernel"
    second_batch: bool = False
    tf32: bool = False


def find_tasks(checkout: Path) -> list[Path]:
    tasks = [path for path in checkout.glob("KernelBench/level[12]/*.py") if re.match(r"\d+_", path.name)]
    return sorted(tasks, key=numbers_of)


def numbers_of(path: Path) -> tuple[int, int]:
    """The task's level, and its number in that."""
    return int(path.parent.name[-1]), int(path.name.partition("_")[0])


def import_task(path: Path, directory: Path, options: Options) -> Problem:
    """Runs the task's Python. Raises `TaskError`, and then leaves nothing behind."""
    level, number = numbers_of(path)
    words = re.findall(r"[A-Za-z0-9]+", path.stem)[1:]
    folder = directory / "-".join([f"kernelbench-{level}-{number}", *words]).lower()[:100].rstrip("-")
    if folder.exists():
        raise TaskError(f"{folder} exists already")

    heading = {
        "title": f"KernelBench {level}.{number}, made stricter: {' '.join(words)}",
        "difficulty": "medium" if level == 1 else "hard",
        "tags": ["kernelbench", f"level-{level}"],
        "order": 10_000 * level + number,
    }
    try:
        files = _files(path, "".join(f"{key} = {json.dumps(heading[key])}\n" for key in heading), options)
        with tempfile.TemporaryDirectory(prefix=".", dir=directory) as temporary:
            draft = Path(temporary, folder.name)
            draft.mkdir()
            for name, text in files.items():
                (draft / name).write_text(text, encoding="utf-8")
            load_problem(draft)
            draft.rename(folder)
    except TaskError:
        raise
    except (Exception, SystemExit) as error:
        raise TaskError(f"{type(error).__name__}: {error}") from error
    return load_problem(folder)


def idle_answers(problem: Problem) -> list[str]:
    """Those that do no work and would pass on signed values. Draws them, at a batch of 2 if it may."""
    spec, reference = problem.spec, load_reference(problem)
    draw = Draw(0, 0, torch.device("cuda" if torch.cuda.is_available() else "cpu"))
    has_batch = any("batch" in tensor.shape for tensor in spec.tensors)
    arguments = bind(spec, reference.benchmarks[0].make(draw, batch=2 if has_batch else None))
    answer = Answer(spec, reference, arguments)

    expected = answer.expected[OUTPUT]
    guesses = {"zeros": torch.zeros_like(expected)} | {
        f"a copy of {name}": value
        for name, value in arguments.inputs.items()
        if isinstance(value, torch.Tensor) and value.shape == expected.shape
    }
    return [name for name, guess in guesses.items() if answer.admits(answer.outcome_of({OUTPUT: guess}))]


def _files(path: Path, heading: str, options: Options) -> dict[str, str]:
    source = decode_text(path.read_bytes()).rstrip()
    module = ModuleType("task")
    with torch.device("meta"):
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))

    if missing := [name for name in ("Model", "get_inputs", "get_init_inputs") if name not in vars(module)]:
        raise TaskError(f"it does not define {', '.join(missing)}")

    task = Task(module)
    whole = survey(task)
    shapes, smaller = _shapes(task, whole, getattr(module, "batch_size", None))
    smaller = smaller if options.second_batch else None
    rules, rule = _RULES[options.require]

    products = _products(whole, options)
    tolerance, arithmetic = _ARITHMETIC[products]

    is_small = whole.input_bytes + whole.output_bytes + whole.intermediate_bytes <= _SMALL_BYTES
    where = "" if is_small else ", cpu=False"
    cases = [f'"signed values, a batch of {smaller}", TASK.signed, batch={smaller}'] if smaller else []
    cases.append('"signed values", TASK.signed')

    arguments = "".join(_argument(name, value, shapes) for name, value in whole.arguments.items())
    output_dtype = whole.arguments[OUTPUT].dtype
    tolerances = f'{OUTPUT} = {{ atol = {tolerance}, rtol = {tolerance}, atol_unit = "rms" }}\n'
    spec = (
        f"format = 1\n{heading}examples = []\narguments = [\n{arguments}]\n\n"
        f"[kernelbench]\ninit = {json.dumps(repr(task.init_arguments))}\n"
        f"weights = {json.dumps(list(task.weights.values()))}\n\n"
        f"[tolerance]\n{tolerances * output_dtype.is_floating_point}\n"
        f"[rules]\n{rules}\n\n"
        f"[limits]\ncase_seconds = 60\ntotal_seconds = 300\ngpu_memory_mb = {limit_mb(whole)}\n\n"
        f"[needs]\ngpu_memory_mb = {needed_mb(whole, smaller / module.batch_size if smaller else 0)}\n"
    )
    batches = f" One case has `batch_size = {smaller}`." if smaller else ""
    return {
        "problem.toml": spec,
        "statement.md": _STATEMENT.format(rule=rule, remarks=arithmetic + batches, source=source),
        "reference.py": _REFERENCE.format(
            products=products, cases="".join(f"    Case({case}{where}),\n" for case in cases)
        ),
        "task.py": f"{source}\n",
        "starter.py": re.sub(r"\bModel\b", "ModelNew", source) + "\n",
        "LICENSE": decode_text((path.parents[2] / "LICENSE").read_bytes()),
    }


def _products(whole: Survey, options: Options) -> Products:
    """By default torch does convolutions in TF32, and matrix products in float32."""
    if not whole.has_products:
        return "none"
    return "tf32" if whole.has_convolutions or options.tf32 else "float32"


def _shapes(task: Task, whole: Survey, batch: object) -> tuple[dict[str, list[str]], int | None]:
    """As problem.toml has them, and a smaller batch size if nothing but those axes depends on it."""
    fixed = {name: list(map(str, shape)) for name, shape in whole.shapes.items()}
    if not isinstance(batch, int) or batch <= 2:
        return fixed, None

    smaller = batch // 2 + 1
    try:
        others = survey(task, smaller).shapes
    except (RuntimeError, ValueError):
        return fixed, None

    axes = {name: list(zip(shape, others[name], strict=True)) for name, shape in whole.shapes.items()}
    if {pair for pairs in axes.values() for pair in pairs if pair[0] != pair[1]} != {(batch, smaller)}:
        return fixed, None
    return {name: [str(a) if a == b else "batch" for a, b in pairs] for name, pairs in axes.items()}, smaller


def _argument(name: str, value: object, shapes: dict[str, list[str]]) -> str:
    if isinstance(value, torch.Tensor):
        role = 'role = "out", returned = true' if name == OUTPUT else 'role = "in"'
        dtype = str(value.dtype).removeprefix("torch.")
        keys = f'{role}, shape = {json.dumps(shapes[name])}, dtypes = ["{dtype}"]'
    else:
        keys = f'role = "scalar", type = "{type(value).__name__}"'
    return f'    {{ name = "{name}", {keys} }},\n'
