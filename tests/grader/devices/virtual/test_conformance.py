"""The core against what a real GPU gave, which hardware.txt keeps."""

import base64
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from benchmarks.conformance.comparison import agrees_with_entry, difference, read_table
from benchmarks.conformance.copies import padded_map, tensor_copy
from benchmarks.conformance.running import FORMS, assemble, on_virtual_gpu, operands_of
from grader.devices.virtual import core

# These make no value. The tests of control flow, races and deadlocks are theirs.
WITHOUT_RESULTS = {
    *("bra", "brx", "call", "ret", "exit", "trap", "brkpt", "fence", "membar"),
    *("nanosleep", "griddepcontrol", "setmaxnreg", "pmevent"),
    *("prefetch", "prefetchu", "applypriority", "discard"),
}
TABLE = read_table()
BY_NAME = {form.name: form for form in FORMS}


def opcode_of(form):
    return form.instruction.partition(".")[0]


@pytest.mark.parametrize("opcode", sorted(set(map(opcode_of, FORMS))))
def test_each_form_gives_what_the_hardware_gave(opcode):
    forms = [form for form in FORMS if opcode_of(form) == opcode]

    wrong = [
        (form.name, outcome if isinstance(outcome, str) else "other values")
        for form, outcome in zip(forms, on_virtual_gpu(forms), strict=True)
        if isinstance(outcome, str) or not agrees_with_entry(form, outcome, TABLE[form.name])
    ]

    assert wrong == []


@pytest.mark.parametrize("name", [name for name in BY_NAME if name.startswith(("div.full", "div.approx"))])
def test_approximate_division_mostly_gives_the_hardwares_very_bits(name):
    """Correctly rounded, 28 or more of the 256 would differ. These few are the reciprocal's last bit."""
    (outcome,) = on_virtual_gpu([BY_NAME[name]])

    assert (outcome[::4] != np.frombuffer(base64.b64decode(TABLE[name]), "<u4")).sum() <= 11


def test_the_table_has_each_form_once():
    assert Counter(form.name for form in FORMS) == Counter(TABLE.keys())


def test_each_opcode_of_the_core_has_a_form():
    sources = "".join(path.read_text() for path in Path(core.__file__).parent.glob("core/instructions/*.cpp"))
    families = "".join(re.findall(r"^const Family \w+ = .*?\};$", sources, re.MULTILINE | re.DOTALL))
    opcodes = set(re.findall(r'(?<!\()\{"(\w+)",', families))

    # The forms that copy by a map which they have built are the ones that run `tensormap`.
    covered = set(map(opcode_of, FORMS)) | {"tensormap" for form in FORMS if "tensormap." in form.body}
    assert opcodes - WITHOUT_RESULTS == covered


@pytest.mark.parametrize(
    ("action", "corner", "message"),
    [
        ("store", (4, -3), "negative offset"),
        ("store", (-4, 3), "negative offset"),
        ("load", (1, 3), "16 bytes"),
    ],
)
def test_a_copy_that_faults_on_the_hardware_faults(action, corner, message):
    float32 = 7

    (outcome,) = on_virtual_gpu(tensor_copy(padded_map(float32, (40, 40), (8, 10)), corner, action))

    assert message in outcome


def test_operands_hold_each_pair_of_edge_values():
    pairs = set(zip(*operands_of(BY_NAME["div.s32"], seed=0), strict=True))

    assert {(1, 0), (0, 0), (0x8000_0000, 0xFFFF_FFFF)} <= pairs


@pytest.mark.parametrize(
    ("name", "units", "agrees"),
    [
        ("add.rn.f32", 1, False),
        ("add.rn.f64", 1, False),
        ("ex2.approx.f32", 2, True),
        ("ex2.approx.f32", 5, False),
        ("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", 1, False),
    ],
)
def test_a_difference_beyond_the_bound_is_seen(name, units, agrees):
    form = BY_NAME[name]
    (outcome,) = on_virtual_gpu([form])
    changed = outcome.copy()
    changed[0] += np.uint64(units)

    assert (difference(form, changed, outcome) is None) == agrees
    assert agrees_with_entry(form, changed, TABLE[name]) == agrees


@pytest.mark.sweep
def test_the_assembler_takes_every_form():
    assert all(cubin.startswith(b"\x7fELF") for cubin in assemble(FORMS))
