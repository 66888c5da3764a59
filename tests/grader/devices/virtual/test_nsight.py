"""The counters against what Nsight Compute measured on a card, which nsight.txt keeps."""

from benchmarks.counters.comparison import UNMODELLED, differences
from benchmarks.counters.running import on_virtual_gpu, read_table
from grader.languages import Language
from grader.toolchains.registry import TOOLCHAINS
from tests.conftest import lacking


def test_sectors_wavefronts_and_bank_conflicts_are_the_cards():
    if missing := TOOLCHAINS[Language.CUDA].missing():
        lacking(missing)
    virtual, card = on_virtual_gpu(), read_table()

    assert virtual.keys() == card.keys()
    assert set(differences(virtual, card)) == UNMODELLED
