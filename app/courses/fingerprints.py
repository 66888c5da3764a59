"""Finds sources that share code, with copydetect. `app.courses.similarity` runs this as a program.

copydetect drops comments and layout, and writes each name as one letter, so renaming hides nothing. A
fingerprint is the hash of a run of what is left. No source is run.
"""

import heapq
import io
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from copydetect import CodeFingerprint, compare_files
from copydetect.utils import get_token_coverage

Text = tuple[str, str]
"""The suffix of a language's files, and a source."""

MOST_PAIRS = 25

# In characters of what is left, where a kernel's line has about 15. Winnowing keeps one run of each window.
_RUN = 30
_WINDOW = 10
_FEWEST_SHARED = 6
_LEAST_SHARE = 0.3

# What more learners have than this, and than half of the class, is an idiom or was handed out.
_WIDESPREAD = 10


class Side(NamedTuple):
    place: int
    share: float
    lines: list[int]


def find_pairs(texts: Sequence[Text], given: Sequence[Text]) -> list[tuple[Side, Side]]:
    """The most alike first. What is in `given` is shared by nobody."""
    prints = [_fingerprint(text, _WINDOW) for text in texts]

    holders = Counter(each for document in prints for each in document.hashes)
    common = {each for each, count in holders.items() if count > max(_WIDESPREAD, len(texts) / 2)}
    common.update(*(_fingerprint(text, window=1).hashes for text in given))
    for document in prints:
        _subtract(document, common)

    pairs = []
    for places in _likeliest(prints):
        _, shares, slices = compare_files(*(prints[place] for place in places))
        first, second = (
            Side(place, round(float(share), 3), _lines(texts[place][1], spans))
            for place, share, spans in zip(places, shares, slices, strict=True)
        )
        pairs.append((first, second))
    return sorted(pairs, key=lambda pair: -max(side.share for side in pair))


def _fingerprint(text: Text, window: int) -> CodeFingerprint:
    """Pygments drops the empty lines at the start, which would shift every position."""
    suffix, source = text
    return CodeFingerprint(f"source{suffix}", _RUN, window, fp=io.StringIO(source.lstrip("\n")))


def _subtract(document: CodeFingerprint, common: set[int]) -> None:
    """copydetect's own `boilerplate` takes each fingerprint to occur once in a file."""
    document.hashes -= common
    document.hash_idx = {each: document.hash_idx[each] for each in document.hashes}
    document.token_coverage = get_token_coverage(document.hash_idx, _RUN, len(document.filtered_code))


def _likeliest(prints: Sequence[CodeFingerprint]) -> list[tuple[int, int]]:
    """By the share of the smaller one's fingerprints, so that padding hides nothing.

    An index finds them, since comparing all pairs of a large class would take minutes.
    """
    listed = defaultdict(list)
    for place, document in enumerate(prints):
        for each in document.hashes:
            listed[each].append(place)
    holders = {each: np.array(places) for each, places in listed.items()}
    sizes = np.array([len(document.hashes) for document in prints])

    candidates = []
    for place in map(int, np.flatnonzero(sizes >= _FEWEST_SHARED)):
        shared = np.bincount(np.concatenate([holders[each] for each in prints[place].hashes]))[:place]
        shares = shared / np.clip(sizes[:place], 1, sizes[place]) * (shared >= _FEWEST_SHARED)
        for other in np.argsort(-shares)[:MOST_PAIRS]:
            if shares[other] >= _LEAST_SHARE:
                candidates.append((shares[other], shared[other], int(other), place))
    return [(first, second) for _, _, first, second in heapq.nlargest(MOST_PAIRS, candidates)]


def _lines(source: str, spans: np.ndarray) -> list[int]:
    """`spans` has a row of starts and a row of ends."""
    skipped = len(source) - len(source.lstrip("\n"))
    lines: set[int] = set()
    for start, end in spans.T + skipped:
        piece = source[start:end]
        first = source.count("\n", 0, end - len(piece.lstrip())) + 1
        lines.update(range(first, first + piece.strip().count("\n") + 1))
    return sorted(lines)


if __name__ == "__main__":
    json.dump(find_pairs(*json.load(sys.stdin)), sys.stdout)
