"""A problem's rules, as far as the recording and the replayer's report show them.

The recording is what the replayer runs, so misreporting its steps or scratch gains nothing. dependence.py
then checks that launches and scratch are really used.
"""

from collections.abc import Mapping
from dataclasses import replace

from grader.counters import Counter, Counters
from grader.judge.analyses.waste import with_findings
from grader.judge.cases.arguments import Arguments
from grader.judge.cases.staging import Outcome
from grader.judge.checks.compare import same_bits
from grader.judge.checks.torch_steps import check_torch_steps
from grader.judge.rejection import Rejection, violation
from grader.messages import Observed
from grader.problems.sizes import evaluate
from grader.problems.spec import FEATURE_NAMES, Feature, Rules, Spec
from grader.recording.schema import Recording

# Compilers keep the text of messages and their own tables in global variables.
_FREE_STATIC_BYTES = 4096


def broken(rules: Rules, rule: str, message: str, line: int | None) -> Rejection:
    return violation(rule, f"{message} {rules.advice}".strip(), line)


def lacking(rules: Rules, feature: Feature, recording: Recording) -> Rejection:
    return broken(rules, "requires", f"A kernel must use {FEATURE_NAMES[feature]}.", last_line(recording))


def check_steps(spec: Spec, arguments: Arguments, recording: Recording) -> None:
    check_torch_steps(spec, recording)

    rules, launches = spec.rules, recording.launches
    launched = f"solve launches {len(launches)} kernel{'s' * (len(launches) != 1)}"
    if len(launches) < rules.min_launches and arguments.has_output:
        message = f"{launched}, and must launch at least {rules.min_launches}."
        raise broken(rules, "min_launches", message, last_line(recording))

    if rules.max_launches is not None and len(launches) > rules.max_launches:
        message = f"{launched}, and may launch at most {rules.max_launches}."
        raise broken(rules, "max_launches", message, launches[rules.max_launches].line)


def check_scratch(rules: Rules, recording: Recording, sizes: Mapping[str, int], static_bytes: int) -> None:
    """`static_bytes` are the replayer's count of what the kernels have beside the recording's buffers."""
    least, most = rules.min_scratch_bytes, rules.max_scratch_bytes
    used = recording.scratch_bytes + static_bytes
    counted = recording.scratch_bytes + static_bytes * (static_bytes > _FREE_STATIC_BYTES)

    if least and used < (limit := evaluate(least, sizes)):
        message = f"The kernels use {used} bytes of scratch, and must use at least {least} = {limit}."
        raise broken(rules, "min_scratch_bytes", message, last_line(recording))

    if most and counted > (limit := evaluate(most, sizes)):
        message = f"The kernels use {counted} bytes of scratch, and may use at most {most} = {limit}."
        raise broken(rules, "max_scratch_bytes", message, last_line(recording))


def check_accesses(
    rules: Rules, recording: Recording, sizes: Mapping[str, int], observed: Observed, case: str
) -> None:
    """A card observes nothing. Beside it, the inspectors come here too."""
    for name, most in rules.max_block_reads.items():
        if (read := observed.most_read.get(name, 0)) > (limit := evaluate(most, sizes)):
            message = f"One block reads {read} elements of {name}, and may read at most {most} = {limit}."
            raise broken(rules, "max_block_reads", message, last_line(recording))

    if observed.most_read_back > (
        limit := sum(evaluate(each, sizes) for each in rules.max_block_reads.values())
    ):
        message = (
            f"One block reads {observed.most_read_back} elements that earlier steps wrote, and may read at "
            f"most {' + '.join(rules.max_block_reads.values())} = {limit}."
        )
        raise broken(rules, "max_block_reads", message, last_line(recording))

    if observed.counters is not None:
        try:
            _check_counts(rules, recording, sizes, observed.counters)
        except Rejection as rejection:
            raise replace(rejection, counters=with_findings(observed.counters, case)) from None


def _check_counts(rules: Rules, recording: Recording, sizes: Mapping[str, int], counters: Counters) -> None:
    def complaint(counter: Counter, demand: str, bound: str) -> str:
        limit = f"{int(bound):,}" if bound.isdecimal() else f"{bound} = {evaluate(bound, sizes):,}"
        return f"The number of {counter.phrase} is {counters.totals.get(counter, 0):,}, and {demand} {limit}."

    for counter, most in rules.max_counts.items():
        if counters.totals.get(counter, 0) > evaluate(most, sizes):
            lines = {each.line: each.counts[counter] for each in counters.lines if counter in each.counts}
            line = max(lines, key=lines.__getitem__, default=last_line(recording))
            raise broken(rules, "max_counts", complaint(counter, "may be at most", most), line)

    for counter, least in rules.min_counts.items():
        if counters.totals.get(counter, 0) < evaluate(least, sizes):
            message = complaint(counter, "must be at least", least)
            raise broken(rules, "min_counts", message, last_line(recording))


def check_determinism(first: Outcome, second: Outcome, recording: Recording) -> None:
    """Which step varied is unknown, so the line is that of the last launch."""
    for name, output in first.outputs.items():
        if differing := int((~same_bits(output, second.outputs[name])).sum()):
            message = (
                f"Two calls on the same input must agree bit for bit, and {differing} elements of {name} "
                "differ. Atomics add in an order that varies."
            )
            raise violation("deterministic", message, last_line(recording))


def last_line(recording: Recording) -> int | None:
    return recording.launches[-1].line if recording.launches else None
