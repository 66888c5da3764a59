"""Where the virtual GPU's counts differ from the card's."""

from collections.abc import Iterator

from benchmarks.counters.running import Row

# On the card every launch has a wavefront of its own, and a `cp.async` with its wait has three more.
_LAUNCH_WAVEFRONTS, _COPY_WAVEFRONTS = 1, 3

# In these kernels, what ptxas adds has wavefronts too.
_WITH_OTHER_WAVEFRONTS = ("wmma_global_b", "transpose")

# The card counts the 16 sectors in which this copy lands. We count the 32 that it reads.
UNMODELLED = {("cp_async_from_16/stride-2", "sectors")}


def differences(virtual: dict[str, Row], card: dict[str, Row]) -> Iterator[tuple[str, str]]:
    """Each pattern's name with the count that differs."""
    for name, ours in virtual.items():
        overhead = _LAUNCH_WAVEFRONTS + _COPY_WAVEFRONTS * name.startswith("cp_async")
        theirs = card[name]._replace(wavefronts=card[name].wavefronts - overhead)
        if name.startswith(_WITH_OTHER_WAVEFRONTS):
            theirs = theirs._replace(wavefronts=ours.wavefronts)
        yield from ((name, count) for count in Row._fields if getattr(ours, count) != getattr(theirs, count))
