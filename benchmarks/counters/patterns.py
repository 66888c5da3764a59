"""What each lane of one warp accesses, for each kernel of kernels.cu."""

import itertools
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

IDLE = -1

Layout = Callable[[int], int]
"""From a lane to the number of its element, or `IDLE`."""


class Pattern(NamedTuple):
    kernel: str
    layout: str
    offsets: tuple[int, ...]

    @property
    def name(self) -> str:
        return f"{self.kernel}/{self.layout}"


def _scattered(seed: int, elements: int, lanes_alike: int = 0, idle_share: float = 0) -> Layout:
    """Lanes whose numbers differ only in the bits of `lanes_alike` have the same element."""

    def draw(*key: object) -> int:
        return zlib.adler32(str(zlib.crc32(repr((seed, key)).encode()) ** 3).encode()) % 9973

    return lambda lane: IDLE if draw(lane, 0) < 9973 * idle_share else draw(lane & ~lanes_alike) % elements


_COMMON: dict[str, Layout] = {
    "in-order": lambda lane: lane,
    "offset-1": lambda lane: lane + 1,
    "stride-2": lambda lane: 2 * lane,
    "stride-32": lambda lane: 32 * lane,
    "broadcast": lambda lane: 5,
    "first-5-lanes": lambda lane: lane if lane < 5 else IDLE,
    "scattered": _scattered(1, 256),
}

_OF_WORDS: dict[str, Layout] = {
    "reversed": lambda lane: 31 - lane,
    "stride-3": lambda lane: 3 * lane,
    "stride-8": lambda lane: 8 * lane,
    "stride-33": lambda lane: 33 * lane,
    "odd-lanes": lambda lane: lane if lane % 2 else IDLE,
    "two-rows": lambda lane: lane // 16 * 64 + lane % 16,
    "pairs": lambda lane: lane // 2,
    "halves-alike": lambda lane: lane % 16,
}

# Shared memory serves wide accesses in parts of a warp, which it can join if neighbours agree.
_OF_VECTORS: dict[str, Layout] = {
    "quarters-alike": lambda lane: lane % 8,
    "one-for-each-quarter": lambda lane: lane // 8,
    "halves-in-one-bank": lambda lane: lane // 16 * 32,
    "alternating": lambda lane: lane % 2,
    "four-in-turn": lambda lane: lane % 4,
    "pairs-two-apart": lambda lane: lane // 4 * 2 + lane % 2,
    "pairs-three-apart": lambda lane: lane // 4 * 2 + (lane + 1) // 2 % 2,
    "pairs-of-both-kinds": lambda lane: lane // 2 if lane < 16 else lane // 4 * 2 + lane % 2,
    "pairs-in-one-half": lambda lane: lane // 2 if lane < 16 else lane,
    "pairs-stride-2": lambda lane: lane // 2 * 2,
    "one-lane": lambda lane: 0 if lane == 20 else IDLE,
    "first-half": lambda lane: lane if lane < 16 else IDLE,
    "first-quarter-stride-16": lambda lane: 16 * lane if lane < 8 else IDLE,
    "one-lane-of-each-quarter": lambda lane: IDLE if lane % 8 else lane // 8,
    "scattered-pairs": _scattered(2, 64, lanes_alike=1),
    "scattered-pairs-two-apart": _scattered(3, 64, lanes_alike=2),
    "scattered-few": _scattered(4, 64, idle_share=0.7),
    "scattered-most": _scattered(5, 64, idle_share=0.2),
}

_OF_ROWS: dict[str, Layout] = {
    **{name: _COMMON[name] for name in ("in-order", "stride-2", "stride-32", "broadcast", "scattered")},
    "padded": lambda lane: lane % 16 * 9 + lane // 16,
    "swizzled": lambda lane: lane % 16 * 8 + (lane // 16 ^ lane % 8),
}

_OF_COPIES: dict[str, Layout] = {
    **{name: _COMMON[name] for name in ("in-order", "offset-1", "stride-2", "stride-32")},
    **{f"rows-of-{run}": lambda lane, run=run: lane // run * 32 + lane % run for run in (2, 4, 8)},
    "swizzled-rows-of-4": lambda lane: lane // 4 * 4 + (lane % 4 ^ lane // 8),
    "swizzled-rows-of-8": lambda lane: lane // 8 * 8 + (lane % 8 ^ lane // 8),
}


def _patterns() -> Iterator[Pattern]:
    def of(kernel: str, width: int, layouts: dict[str, Layout]) -> Iterator[Pattern]:
        for name, layout in layouts.items():
            yield Pattern(kernel, name, tuple(max(layout(lane) * width, IDLE) for lane in range(32)))

    for width in (1, 2, 4, 8, 16):
        for access in ("load", "store"):
            layouts = _COMMON | (_OF_WORDS if width >= 4 else {})
            yield from of(f"global_{access}_{width}", width, layouts)
            yield from of(f"shared_{access}_{width}", width, layouts | (_OF_VECTORS if width >= 8 else {}))

    yield from of("global_atomic_4", 4, _COMMON)
    for kernel in ("ldmatrix_x1", "ldmatrix_x4", "stmatrix_x4"):
        yield from of(kernel, 16, _OF_ROWS)
    for side, width in itertools.product(("from", "to"), (4, 16)):
        yield from of(f"cp_async_{side}_{width}", width, _OF_COPIES)

    def pitched(kernel: str, *pitches: int) -> Iterator[Pattern]:
        for pitch in pitches:
            yield Pattern(kernel, f"pitch-{pitch}", tuple(pitch * lane for lane in range(32)))

    for space in ("global", "shared"):
        for matrix in ("a", "b", "sums"):
            yield from pitched(f"wmma_{space}_{matrix}", 64, 128, 144, 160)
    yield from pitched("transpose", 128, 132, 136)


PATTERNS = list(_patterns())
