"""Every accepted sample's recording, replayed on both devices with the same inputs."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import torch

from grader.devices.arena import Arena
from grader.judge import Grader
from grader.judge.cases.arguments import Arguments
from grader.judge.cases.trials import hidden_trials
from grader.judge.checks.compare import EXACT, Comparison, absolute, same_bits, tolerance_for, zeroed
from grader.judge.checks.inspection import Inspections
from grader.judge.compiling.compilers import Compilers
from grader.judge.machine import Machine
from grader.judge.record import record
from grader.judge.rejection import Rejection
from grader.judge.scorecard import Scorecard
from grader.judge.sessions.replayer import Replayable, replayer_session
from grader.judge.submission import Submission
from grader.messages import Replay
from grader.problems import Problem
from grader.problems.spec import Tolerance
from grader.results import Mode, Verdict

Outputs = dict[str, torch.Tensor]


@dataclass
class Agreement:
    elements: int = 0
    identical: int = 0
    tolerance_used: float = 0.0
    """The largest difference, as a share of what the problem allows between a solution and its reference."""

    def add(self, virtual: torch.Tensor, real: torch.Tensor, tolerance: Tolerance) -> None:
        same = same_bits(virtual, real)
        self.elements += same.numel()
        self.identical += int(same.sum())

        comparison = Comparison("", virtual, real, absolute(tolerance, real), real)
        agrees = bool(same.all()) if tolerance == EXACT else comparison.passed
        self.tolerance_used = max(self.tolerance_used, comparison.tolerance_used() if agrees else math.inf)


def compare(grader: Grader, submission: Submission) -> Agreement:
    """On the hidden cases that are small enough for the virtual GPU. Raises `Rejection`."""
    machine, spec = grader._machine, submission.problem.spec
    card = Scorecard(grader.device, Mode.SUBMIT, None)

    with machine.device.turn() as turn:
        hidden = hidden_trials(spec, submission.reference, "conformance", machine.device.torch_device)
        trials = card.enter([trial for trial in hidden if trial.is_small], machine.device)
        arena_bytes = max(trial.first.arena_bytes for trial in trials)
        with machine.device.arena(arena_bytes) as arena, Compilers(machine, submission) as compilers:
            # Those of a virtual machine do nothing, and here the virtual GPU has its turn afterwards.
            no_inspections = Inspections(machine.virtual(), submission, card)
            calls = record(
                machine, submission, trials, None, arena, turn, card, no_inspections, compilers
            ).calls
            cases = [(steps, trial.first) for trial, steps, *_ in calls]
            real = _replayed(machine, submission.problem, arena, cases)
        cases = [(steps, arguments.on_host()) for steps, arguments in cases]

    with machine.virtual().device.arena(arena_bytes) as arena:
        virtual = _replayed(machine.virtual(), submission.problem, arena, cases)

    agreement = Agreement()
    for (_, arguments), ours, theirs in zip(cases, virtual, real, strict=True):
        # The order in which blocks run may choose among a checker's right answers.
        free = submission.answer(arguments).free
        for output in (output for output in spec.outputs if not output.checker):
            tolerance = tolerance_for(spec, output, arguments.slots[output.name].dtype)
            own, other = (zeroed(each[output.name], free.get(output.name)) for each in (ours, theirs))
            agreement.add(own, other, tolerance)
    return agreement


def check(problems: Sequence[Problem], threads: int) -> int:
    """Return the number of samples on which the devices disagree."""
    submissions = {
        f"{problem.slug}/{sample.path.name}": Submission(problem, sample.source, sample.language)
        for problem in problems
        for sample in problem.samples()
        if sample.verdict is Verdict.ACCEPTED
    }

    def is_faulty(name: str) -> bool:
        try:
            found = compare(grader, submissions[name])
        except Rejection as rejection:
            print(f"FAULT {name:48} {rejection.failure.message}")
            return True

        print(
            f"{'FAULT' if found.tolerance_used > 1 else 'ok':5} {name:48} "
            f"{found.identical / found.elements:8.3%} of {found.elements:8} elements identical, "
            f"{found.tolerance_used:.3f} of the tolerance"
        )
        return found.tolerance_used > 1

    with Grader() as grader, ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(is_faulty, submissions))


def _replayed(
    machine: Machine, problem: Problem, arena: Arena, cases: Sequence[tuple[Replayable, Arguments]]
) -> list[Outputs]:
    outputs = []
    with replayer_session(machine, problem, arena) as replayer:
        for steps, arguments in cases:
            replayer.prepare(steps, arguments)
            outcome = replayer.replay(arguments, Replay()).outcome
            outputs.append({name: output.cpu() for name, output in outcome.outputs.items()})
    return outputs
