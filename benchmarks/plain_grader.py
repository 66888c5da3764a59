"""The baseline for `benchmarks.latency`: one fresh process that grades the same cases, with no sandbox.

python -m benchmarks.plain_grader SLUG FILE run|submit
"""

import runpy
import sys

import torch
import triton

from grader.judge.answer import Answer
from grader.judge.reference import load_reference
from grader.judge.stage import Outcome
from grader.judge.trials import example_trials, hidden_trials
from grader.problems import Catalog


def main(slug: str, file: str, mode: str) -> None:
    """Raises if an answer is wrong."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    problem = Catalog().get(slug)
    spec, reference = problem.spec, load_reference(problem)
    solve = runpy.run_path(file)["solve"]

    trials = example_trials(spec, device)
    if mode == "submit":
        trials += hidden_trials(spec, reference, "baseline", device)

    for trial in (trial for trial in trials if trial.fits_interpreter or device.type == "cuda"):
        values = dict(zip(trial.first.inputs, trial.first.copies(), strict=True))
        for name, slot in trial.first.slots.items():
            if name not in values:
                values[name] = torch.empty(slot.shape, dtype=getattr(torch, slot.dtype), device=device)

        arguments = [values[name] for name in trial.first.layout]
        solve(*arguments)
        Answer(spec, reference, trial.first).check(Outcome(values, damage=None))

        if trial.kind == "benchmark":
            triton.testing.do_bench(lambda arguments=arguments: solve(*arguments))


if __name__ == "__main__":
    main(*sys.argv[1:])
