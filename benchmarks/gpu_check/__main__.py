"""Check the virtual GPU against a real one, and every sample's verdict on the real one.

instructions  every form of every PTX instruction gives the same on both
samples       so does every accepted sample's recording
verdicts      every sample gets its folder's verdict through REST, and if it is accepted a ranked time,
              a baseline, and half of its tolerance to spare
repeats       shows how well the core problems' times repeat (only if it is named)

It exits with 1 if there is a fault.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import torch

from benchmarks.gpu_check import instructions, samples, verdicts
from benchmarks.latency import NO_LIMITS
from grader.problems import Catalog
from tests.e2e.server import Server

PARTS = ("instructions", "samples", "verdicts", "repeats")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="PART|SLUG", help="the parts to run, and the problems")
    parser.add_argument(
        "--workers", type=int, default=max(1, (os.cpu_count() or 1) // 2), help="gradings at once"
    )
    parser.add_argument("--seeds", type=int, default=3, help="sets of operands for each instruction")
    parser.add_argument(
        "--write-table", action="store_true", help="keep the instructions' results for the tests"
    )
    parser.add_argument("--source", type=Path, help="an attention solution to repeat in the model's place")
    parser.add_argument("--repeats", type=int, default=10)
    options = parser.parse_args()

    catalog = {problem.slug: problem for problem in Catalog().problems()}
    if unknown := set(options.names) - {*PARTS, *catalog}:
        parser.error(f"neither a part nor a problem: {', '.join(sorted(unknown))}")
    if not torch.cuda.is_available():
        sys.exit("This check needs an NVIDIA GPU, and torch finds none.")

    parts = [name for name in PARTS if name in options.names] or list(PARTS[:3])
    problems = [catalog[name] for name in options.names if name in catalog] or list(catalog.values())
    checks = {
        "instructions": lambda: instructions.check(options.seeds, options.write_table),
        "samples": lambda: samples.check(problems, options.workers),
        "verdicts": lambda: verdicts.check(server, problems),
        "repeats": lambda: verdicts.show_repeats(server, problems, options.repeats, options.source),
    }

    print(instructions.card())
    faults = 0
    with ExitStack() as stack:
        if {"verdicts", "repeats"} & set(parts):
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            environment = NO_LIMITS | {"KERNELGRADE_CONCURRENCY": str(options.workers)}
            server = stack.enter_context(Server(folder, environment=environment))

        for part in parts:
            started = time.monotonic()
            faults += (found := checks[part]())
            print(f"{part}: {found} faults, {time.monotonic() - started:.0f} s\n", flush=True)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
