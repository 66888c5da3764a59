"""Measure small kernels with Nsight Compute, and compare the virtual GPU's counters with that.

Run this on an H100 or an H200 as `python -m benchmarks.counters`. It exits with 1 on a new difference.
"""

import argparse
import sys

from benchmarks.counters.comparison import UNMODELLED, differences
from benchmarks.counters.running import on_gpu, on_virtual_gpu, write_table
from benchmarks.gpu_check.instructions import card


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="keep the card's counts, for the tests")
    writes = parser.parse_args().write

    real, virtual = on_gpu(), on_virtual_gpu()
    if writes:
        write_table(card(), real)

    found = list(differences(virtual, real))
    for name, count in found:
        word = "known" if (name, count) in UNMODELLED else "FAULT"
        print(f"{word} {name}: {count} {getattr(virtual[name], count)}, and on the card {real[name]}")
    print(f"{len(real) - len({name for name, _ in found})} of {len(real)} patterns agree")
    return 0 if set(found) <= UNMODELLED else 1


if __name__ == "__main__":
    sys.exit(main())
