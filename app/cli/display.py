"""A result, for a terminal."""

import json
import textwrap

from pydantic import JsonValue

from app import wording
from app.cli.profiles import show_profile
from app.cli.terminal import say, say_table
from grader.results import CaseResult, Failure, GroupResult, Mismatch, Result, Timing, Verdict

_MAX_INPUT_CHARACTERS = 2000


def show_result(result: Result) -> None:
    say(wording.label(result.verdict), "bold green" if result.verdict == Verdict.ACCEPTED else "bold red")
    say(result.summary)
    if result.groups:
        say(f"Score: {wording.percent(result.score)}", "bold")
    if result.device:
        say(f"Graded in {result.seconds:.1f} s on {wording.device_name(result.device)}.", "dim")
        if not result.device.sandboxed:
            say(wording.NO_SANDBOX, "yellow")

    if result.failure:
        _show_failure(result.failure, result.summary)
    if result.counters and result.counters.findings:
        messages = "\n".join(finding.message for finding in result.counters.findings)
        _show_block(f"Counted on {result.counters.case}", messages)
    if result.groups:
        _show_groups(result.groups)
    if result.cases:
        _show_cases(result.cases)
    if result.timing:
        _show_timing(result.timing)
    if result.profile:
        show_profile(result.profile)


def _show_failure(failure: Failure, summary: str) -> None:
    places = {"Case": failure.case, "Line": failure.line, "Rule": failure.rule}

    say()
    if failure.message not in summary:
        say(failure.message, "bold")
    for heading, place in places.items():
        if place is not None:
            say(f"{heading}: {place}")

    if failure.diagnosis:
        say(f"Likely cause: {failure.diagnosis.explanation}", "yellow")
        if failure.diagnosis.hint:
            say(f"See hint {failure.diagnosis.hint} of the problem.", "yellow")
    if failure.mismatch:
        _show_mismatch(failure.mismatch)
    if failure.inputs:
        _show_inputs(failure.inputs)
    if failure.traceback:
        _show_block("Traceback", failure.traceback)


def _show_inputs(inputs: dict[str, JsonValue]) -> None:
    heading = "A small input that fails too"
    if len(text := json.dumps(inputs)) <= _MAX_INPUT_CHARACTERS:
        _show_block(f"{heading} (save it as a file, and run that with --inputs)", text)
    else:
        shapes = ", ".join(f"{name} {wording.shape(value) or value}" for name, value in inputs.items())
        _show_block(heading, f"{shapes}\nSave this result with --json, and run that file with --inputs.")


def _show_mismatch(mismatch: Mismatch) -> None:
    worst, error_map = mismatch.worst, mismatch.map

    say()
    say(
        f"{mismatch.argument}, {mismatch.dtype} {list(mismatch.shape)}: "
        f"{mismatch.wrong:,} of {mismatch.total:,} elements are wrong."
    )
    if mismatch.by_checker:
        say(f"First, at {list(worst.index)}: got {worst.got}.")
    else:
        say(
            f"Worst, at {list(worst.index)}: got {worst.got}, expected {worst.expected}, "
            f"allowed error {worst.allowed_error:.3g}."
        )

    picture = "\n".join("".join(map(_shade, row)) for row in error_map.cells)
    cell = f"{error_map.rows_per_cell} x {error_map.columns_per_cell}"
    _show_block(f"Map, {cell} elements a character (. right, + partly wrong, # wrong)", picture)


def _shade(wrong_share: float) -> str:
    if wrong_share == 0:
        return "."
    return "#" if wrong_share == 1 else "+"


def _show_groups(groups: tuple[GroupResult, ...]) -> None:
    whole = sum(group.weight for group in groups)
    rows = [
        [
            each.name,
            wording.percent(each.weight / whole),
            wording.label(each.verdict or "not_run"),
            each.summary,
        ]
        for each in groups
    ]
    say()
    say_table(["Group", "Worth", "Verdict", ""], rows)


def _show_cases(cases: tuple[CaseResult, ...]) -> None:
    say()
    say_table(
        ["Case", "Kind", "Status", "Tolerance used"],
        [
            [
                case.name,
                case.kind,
                wording.label(case.status),
                "" if case.tolerance_used is None else f"{case.tolerance_used:.1%}",
            ]
            for case in cases
        ],
    )

    for case in cases:
        if case.printed:
            _show_block(f"{case.name} printed", case.printed)
        for output in case.outputs:
            got, expected = wording.lined_up(output, indent=len("expected "))
            note = ", which has other right answers" * output.by_checker
            text = f"got      {got}\nexpected {expected}\n{wording.legend(output)}"
            _show_block(f"{case.name}, {output.argument}{note}", text)


def _show_timing(timing: Timing) -> None:
    say()
    say_table(["", ""], [list(fact) for fact in wording.timing_facts(timing)])

    say()
    say_table(
        ["Kernel", "Launches", "Time", "Registers", "Spilled bytes", "Shared bytes"],
        [
            [
                kernel.name,
                str(kernel.launches),
                wording.microseconds(kernel.time_us),
                *(
                    "" if amount is None else f"{amount:,}"
                    for amount in (kernel.registers, kernel.spilled_bytes, kernel.shared_bytes)
                ),
            ]
            for kernel in timing.kernels
        ],
    )


def _show_block(heading: str, text: str) -> None:
    """Indented, so that what a submission prints cannot pass for a line of ours."""
    say()
    say(f"{heading}:", "bold")
    say(textwrap.indent(text.rstrip("\n"), "    "))
