"""Phrases that the terminal and the pages share."""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import chain, repeat, zip_longest

from pydantic import JsonValue

from grader.languages import Language
from grader.problems import Problem
from grader.results import Device, Measurement, ShownOutput, Timing

NO_SANDBOX = (
    "The sandbox is off: a submission can do whatever the worker's user can, and can forge its verdict."
)


def label(value: str) -> str:
    """`wrong_answer` becomes `Wrong answer`."""
    return value.replace("_", " ").capitalize()


def percent(share: float) -> str:
    """Rounded down, so that only the whole is 100%."""
    return f"{math.floor(round(share * 1000, 6)) / 10:g}%"


def device_name(device: Device) -> str:
    if device.gpu_fault:
        return f"{device.name} (the GPU is unused, as {device.gpu_fault})"
    return device.name if device.kind == "gpu" else f"{device.name} (on the CPU: verdicts, but no times)"


def language_not_taken(problem: Problem, language: Language) -> str:
    taken = " or ".join(each.label for each in problem.languages)
    return f"{problem.slug} takes {taken}, not {language.label}."


def no_worker_for(language: Language) -> str:
    needs = " It needs a worker that has g++." if language is Language.CUDA else ""
    return f"No worker can run {language.label} at the moment.{needs}"


def microseconds(value: float) -> str:
    return f"{value:,.2f} µs"


def array(value: JsonValue, widths: Sequence[int] = (), indent: int = 0) -> str:
    """Nested lists, one row a line. `widths` are those of a row's first elements."""
    if not isinstance(value, list):
        return _element(value)

    if any(isinstance(item, list) for item in value):
        separator = ",\n" + " " * (indent + 1)
        return f"[{separator.join(array(item, widths, indent + 1) for item in value)}]"

    padded = (
        _element(item).rjust(width) for item, width in zip(value, chain(widths, repeat(0)), strict=False)
    )
    return f"[{', '.join(padded)}]"


def lined_up(output: ShownOutput, indent: int = 0) -> tuple[str, str]:
    """What a solution gave and what was expected, with each element at the same place in both."""
    columns = zip_longest(*_rows(output.got), *_rows(output.expected), fillvalue="")
    widths = [max(len(_element(item)) for item in column) for column in columns]
    return array(output.got, widths, indent), array(output.expected, widths, indent)


def legend(output: ShownOutput) -> str:
    """Explains those of its elements that are no numbers. Empty if it needs nothing."""
    notes = [
        (output.got, None, "? is an element that your solution never wrote."),
        (output.expected, "any", 'Where "any" is expected, every value is right.'),
    ]
    return " ".join(note for value, mark, note in notes if any(mark in row for row in _rows(value)))


def _rows(value: JsonValue) -> Iterator[list[JsonValue]]:
    if not isinstance(value, list):
        yield [value]
    elif any(isinstance(item, list) for item in value):
        for item in value:
            yield from _rows(item)
    else:
        yield value


def _element(value: JsonValue) -> str:
    match value:
        case None:
            return "?"
        case bool() | dict():
            return json.dumps(value)
        case float():
            return f"{value:.7g}"
    return str(value)


def shape(value: JsonValue) -> str:
    """Of nested lists. Empty for anything else."""
    lengths = []
    while isinstance(value, list) and value:
        lengths.append(len(value))
        value = value[0]
    return str(lengths) if lengths else ""


def timing_facts(timing: Timing) -> list[tuple[str, str]]:
    """A heading and a text for each figure."""
    case = timing.case if timing.benchmarks else f"case {timing.case}"
    facts = [
        ("Time", f"{microseconds(timing.median_us)} on {timing.gpu}, {case}"),
        *((part.case, _beside_pytorch(part)) for part in timing.benchmarks),
        (
            "Spread",
            f"{microseconds(timing.spread_us)} between the quartiles of {timing.replays} replays; "
            f"the fastest took {microseconds(timing.fastest_us)}",
        ),
        (
            "Memory",
            f"{timing.gigabytes_per_second:,.1f} of {timing.peak_gigabytes_per_second:,.0f} GB/s; "
            f"{timing.bytes_moved:,} bytes; no kernel can take less than {microseconds(timing.floor_us)}",
        ),
    ]

    if timing.flops:
        rate = f"{timing.gigaflops_per_second:,.1f} of {timing.peak_gigaflops_per_second:,.0f} GFLOP/s"
        facts.append(("Arithmetic", f"{rate}; {timing.flops:,} operations"))
    if timing.baseline_us is not None:
        ratio = f", {timing.baseline_us / timing.median_us:.2f} times your time" if timing.median_us else ""
        facts.append(("PyTorch", microseconds(timing.baseline_us) + ratio))
    if timing.own_share is not None and timing.own_share < 1:
        facts.append(("Your kernels", f"{timing.own_share:.0%} of the time"))
    if not timing.ranked:
        facts.append(("Not ranked", timing.why_unranked))
    return facts


def _beside_pytorch(part: Measurement) -> str:
    baseline = f"; PyTorch {microseconds(part.baseline_us)}" if part.baseline_us else ""
    return f"{microseconds(part.median_us)}, {part.gigabytes_per_second:,.1f} GB/s{baseline}"
