"""Feeds the core mutations of real PTX. Each must end in a result or a finding.

    python -m tests.grader.devices.virtual.fuzzing.fuzzer FIRST COUNT [LIBRARY]

A mutant is made from its number alone. One that crashes or hangs is printed as a diff. LIBRARY is another
build of the core, such as one with sanitizers.
"""

import collections
import ctypes
import difflib
import json
import os
import random
import re
import signal
import struct
import sys
from pathlib import Path

from grader.devices.virtual import core

ORIGINALS = [path.read_text() for path in sorted(Path(__file__).parent.glob("*.ptx"))]
LINES = sorted({line for text in ORIGINALS for line in text.splitlines() if line.endswith(";")})

MODIFIER, OPCODE, NUMBER = r"\.[\w:]+", r"^[a-z]\w*", r"(?<![\w.%$])-?\d\w*"
OPERAND = r"%[\w.]+|\[[^\]]*\]|\{[^{}]+\}"
EXTREMES = [
    str(sign * ((1 << bits) - less))
    for bits in (0, 2, 5, 8, 16, 31, 32, 63)
    for less in (0, 1)
    for sign in (1, -1)
]
UNSEEN = ".b8 .b128 .s8 .s16 .s64 .f64 .pred .bf16x2 .e5m2x2 .tf32 .v2 .v4 .v8 .local .const .param .x4 .5d"
WORDS = {
    pattern: sorted({word for line in LINES for word in re.findall(pattern, line)}) + further
    for pattern, further in {
        MODIFIER: ["", *UNSEEN.split()],
        OPCODE: ["trap", "exit", "brx", "red", "lop3", "stmatrix", "elect", "movmatrix"],
        NUMBER: EXTREMES * 4,
        OPERAND: ["", "_", "{}", "[]", "!%p1", "%r1|%p1", "%r1, %r1", "%laneid", *EXTREMES],
    }.items()
}

# Each goes at the end of a kernel, with its middle part repeated.
MONSTERS = [
    ("", "{", ""),
    ("mov.b32 %r1, ", "(", ""),
    ("mov.b32 %r1, ", "-", "1;"),
    ("mov.b32 %r1, ", "{", ""),
    ("mov.b32 %r1, ", "1 + ", "1;"),
    ("mov.b32 %r1, ", "9", ";"),
    ("ld.b32 %r1, ", "[", ""),
    ("mov.b32 %r1, {", "%r1, ", "%r1};"),
    ("ld", ".nc", ".b32 %r1, [%rd1];"),
    (".global .b8 table", "[2]", ";"),
    (".global .b8 table[] = ", "{", ""),
    ("", "a:", ""),
    ("", "/*", ""),
    (".pragma ", '"', ""),
]

BUFFER_BYTES = 1 << 14
SECONDS = 5
# A loop may rightly never end. That is for the sandbox's time limit.
SECONDS_WITH_A_LOOP = 0.1
# Each opcode comes before the look for its word's start, which at every place would outlast the core.
LOOP = re.compile(r"^(\S+):$.*bra(?<!\wbra)\b[^;]*\1|brx(?<!\wbrx)\b", re.MULTILINE | re.DOTALL)


def mutant(number):
    chance = random.Random(number)
    lines = ORIGINALS[number % len(ORIGINALS)].splitlines()
    for _ in range(chance.choice([1, 1, 2, 4])):
        place = chance.randrange(len(lines))
        lines[place] = mutated_line(lines[place], lines, chance)

    text = "\n".join(lines)
    return text[: chance.randrange(len(text))] if chance.random() < 0.02 else text


def monster(number):
    start, middle, end = MONSTERS[number]
    before, _, after = ORIGINALS[number % len(ORIGINALS)].rpartition("ret;")
    return f"{before}{start}{middle * 300_000}{end} ret;{after}"


def mutated_line(line, lines, chance):
    if (way := chance.random()) < 0.15:
        return chance.choice(
            ["", chance.choice(lines), chance.choice(LINES), f"{line}\n{line}", f"@%p1 {line}"]
        )
    if way < 0.2:
        place = chance.randrange(len(line) + 1)
        return line[:place] + chr(chance.randrange(256)) * chance.choice([1, 1, 1000]) + line[place + 1 :]

    patterns = [pattern for pattern in WORDS if re.search(pattern, line)]
    if not patterns:
        return ""

    pattern = chance.choice(patterns)
    found = chance.choice(list(re.finditer(pattern, line)))
    kept = found[0] if pattern == MODIFIER and chance.random() < 0.3 else ""
    return line[: found.start()] + kept + chance.choice(WORDS[pattern]) + line[found.end() :]


def outcome(number, text):
    """The name of the core's finding."""
    original = ORIGINALS[number % len(ORIGINALS)]
    symbol = re.search(r"\.entry (\w+)", original)[1]
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    try:
        module = core.Ptx(text.encode("latin-1"), "solution")
        description = module.describe(symbol)
    except core.CoreError as error:
        return core.Trouble(error.finding.trouble).name

    memory = [ctypes.create_string_buffer(BUFFER_BYTES) for _ in range(4)]
    regions = [
        core.Region((1 + place) << 40, BUFFER_BYTES, ctypes.addressof(each), None, True)
        for place, each in enumerate(memory)
    ]
    parameters = b"".join(
        struct.pack("<Q", (1 + place % 4) << 40 if size == 8 else 64).ljust(size, b"\0")[:size]
        for place, size in enumerate(description.parameter_sizes[: description.parameter_count])
    )
    cluster = description.cluster if any(description.cluster) else (1, 1, 1)
    settings = core.Settings(
        grid=cluster,
        block=(description.max_threads, 1, 1),
        cluster=cluster,
        shared_bytes=8 << 10,
        multiprocessors=2,
        shared_bytes_per_block=227 << 10,
        checked=number % 4 != 0,
        reversed=number % 2,
        watches_floats=number % 3 == 0,
    )

    watch = core.Watch(counts=number % 5 < 3, forgives_strays=number % 8 == 0)
    watch.drawn_blocks = core.List.of((ctypes.c_uint64 * (number % 5 > 1))())

    if LOOP.search(text):
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_WITH_A_LOOP)
    failure = module.launch(symbol, settings, parameters, regions, watch).failure
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return core.Trouble(failure.trouble if failure else 0).name


def fuzz(numbers, make=mutant):
    """Each number's outcome. They run in a forked process, and a new one goes on after one that has ended."""
    outcomes = {}
    while remaining := [number for number in numbers if number not in outcomes]:
        reading, writing = os.pipe()
        if (child := os.fork()) == 0:
            for number in remaining:
                os.write(writing, outcome(number, make(number)).encode() + b"\n")
            os._exit(0)

        os.close(writing)
        with os.fdopen(reading) as pipe:
            names = pipe.read().split()
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            names.append({-signal.SIGVTALRM: "LOOPS", -signal.SIGPROF: "HANG"}.get(status, "CRASH"))
        outcomes.update(zip(remaining, names, strict=False))
    return outcomes


def main(first, count, library=core.LIBRARY):
    core.LIBRARY = library
    core.library()
    originals = fuzz(range(len(ORIGINALS)), ORIGINALS.__getitem__)
    monsters = fuzz(range(len(MONSTERS)), monster)
    outcomes = fuzz(range(int(first), int(first) + int(count)))

    for number, name in outcomes.items():
        if name in ("CRASH", "HANG"):
            texts = ORIGINALS[number % len(ORIGINALS)], mutant(number)
            changes = difflib.unified_diff(*map(str.splitlines, texts), name, str(number), n=0, lineterm="")
            print(*(line[:200] for line in changes), sep="\n", file=sys.stderr)
    groups = {"originals": originals, "monsters": monsters, "mutants": outcomes}
    print(json.dumps({name: collections.Counter(group.values()) for name, group in groups.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
