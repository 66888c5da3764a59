"""Compare the grader's findings on every CUDA sample with compute-sanitizer's memcheck and racecheck.

Each sample is built into a plain program that calls `solve` on the case that the grader has refused, or on
every small case. Run this on a GPU as `python -m benchmarks.sanitizer`. It exits with 1 on a new difference.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from grader.batches import Options
from grader.devices.virtual.arena import HostArena
from grader.judge import Grader
from grader.judge.cases.arguments import Arguments
from grader.judge.cases.reference import load_reference
from grader.judge.cases.staging import StagedCase
from grader.judge.cases.trials import example_trials, hidden_trials
from grader.languages import Language
from grader.problems import Catalog, Problem
from grader.problems.signatures import cuda_parameters
from grader.results import Cause, Failure, Verdict

SEED = "sanitizer"
TOOLS = ("memcheck", "racecheck")
FOUND = 99
UNTIMED = Options(timing=False)

PROGRAM = """\
#include <cstdio>
#include <vector>
#include "{source}"

static char* uploaded(const char* path, size_t size) {{
    std::vector<char> bytes(size);
    FILE* file = fopen(path, "rb");
    if (fread(bytes.data(), 1, size, file) != size) abort();
    fclose(file);
    char* memory;
    cudaMalloc(&memory, size);
    cudaMemcpy(memory, bytes.data(), size, cudaMemcpyHostToDevice);
    return memory;
}}

int main() {{
{calls}
    cudaDeviceSynchronize();
}}
"""


def ours(failure: Failure | None) -> set[str]:
    """The tools that should object. racecheck sees only shared memory."""
    diagnosis = failure and failure.diagnosis
    if diagnosis and diagnosis.cause in (Cause.OUT_OF_BOUNDS, Cause.MISALIGNED):
        return {"memcheck"}
    if diagnosis and diagnosis.cause is Cause.RACE and "shared" in diagnosis.explanation:
        return {"racecheck"}
    return set()


def races_with_an_atomic(failure: Failure | None) -> bool:
    """racecheck misses such a race, even in a run that it spoils."""
    diagnosis = failure and failure.diagnosis
    is_race = diagnosis is not None and diagnosis.cause is Cause.RACE
    return is_race and any(words in diagnosis.explanation for words in ("atomic on", "updates it"))


def theirs(problem: Problem, source: str, failure: Failure | None) -> dict[str, str]:
    """The report of each tool that objects."""
    spec, host = problem.spec, torch.device("cpu")
    trials = [*example_trials(spec, host), *hidden_trials(spec, load_reference(problem), SEED, host)]
    cases = [trial.first for trial in trials if (trial.name == failure.case if failure else trial.is_small)]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        calls = "\n".join(calls_of(problem, cases, folder))
        (folder / "solution.cu").write_text(source)
        (folder / "main.cu").write_text(PROGRAM.format(source="solution.cu", calls=calls))
        # `native` leaves out the instructions that only Hopper has.
        is_hopper = torch.cuda.get_device_capability() == (9, 0)
        target = "-gencode=arch=compute_90a,code=sm_90a" if is_hopper else "-arch=native"
        subprocess.run(["nvcc", target, "-lineinfo", "--std=c++20", "main.cu"], cwd=folder, check=True)

        options = [f"--error-exitcode={FOUND}", "--report-api-errors=no"]
        commands = {tool: ["compute-sanitizer", f"--tool={tool}", *options, "./a.out"] for tool in TOOLS}
        runs = {
            tool: subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            for tool, command in commands.items()
        }

    if any(run.returncode not in (0, FOUND) for run in runs.values()):
        raise RuntimeError(f"compute-sanitizer failed on {problem.slug}: {runs}")
    return {tool: run.stdout for tool, run in runs.items() if run.returncode == FOUND}


def calls_of(problem: Problem, cases: Sequence[Arguments], folder: Path) -> Iterator[str]:
    parameters = cuda_parameters(problem.spec)
    for number, case in enumerate(cases):
        with HostArena(case.arena_bytes) as arena:
            StagedCase(arena, problem.spec, case)
            for name, slot in case.slots.items():
                arena.bytes_at(slot.offset, slot.size).numpy().tofile(folder / f"{number}-{name}")

        values, numbers = [], iter(case.cuda_numbers(parameters))
        for parameter in parameters:
            if parameter.choices or parameter.value not in case.layout:
                text = str(next(numbers))
            elif slot := case.slots.get(parameter.value):
                start = slot.start * getattr(torch, slot.dtype).itemsize
                text = f'(uploaded("{number}-{slot.name}", {slot.size}) + {start})'
            else:
                text = str(case.inputs[parameter.value]).lower()
            values.append(f"({parameter.type.removeprefix('const ')}){text}")

        yield f"    solve({', '.join(values)});"


def main() -> int:
    catalog = Catalog()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--also", nargs=2, action="append", default=[], metavar=("SLUG", "FILE"))
    sources = [(catalog.get(slug), file, Path(file).read_text()) for slug, file in parser.parse_args().also]
    sources += [
        (problem, sample.path.name, sample.source)
        for problem in catalog.problems()
        for sample in problem.samples()
        if sample.language is Language.CUDA and sample.verdict is not Verdict.COMPILE_ERROR
    ]

    with Grader(device="gpu") as grader, ThreadPoolExecutor(8) as threads:

        def compared(problem: Problem, name: str, source: str) -> str:
            result = grader.grade(problem, source, seed=SEED, language=Language.CUDA, options=UNTIMED)
            expected, found = ours(result.failure), theirs(problem, source, result.failure)
            is_known = not found and races_with_an_atomic(result.failure)
            word = "ok" if expected == set(found) else "known" if is_known else "FAULT"
            print(f"{word:5} {problem.slug}/{name}: ours {sorted(expected)}, theirs {sorted(found)}")
            for tool in set(found) - expected:
                print(*found[tool].splitlines()[:6], sep="\n")
            return word

        words = list(threads.map(compared, *zip(*sources, strict=True)))

    print(f"{words.count('ok')} of {len(words)} agree")
    return 1 if "FAULT" in words else 0


if __name__ == "__main__":
    sys.exit(main())
