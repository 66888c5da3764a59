import functools
import operator
import struct

import pytest
import torch

# The known answers for Philox4x32-10 that come with its authors' library, Random123.
KNOWN_ANSWERS = [
    (0, [0, 0, 0, 0], [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
    (2**64 - 1, [2**32 - 1] * 4, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
    (
        0x299F31D0_A4093822,
        [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
        [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
    ),
]


@pytest.fixture(scope="module")
def bitflip(load_reference):
    return load_reference("random-bitflip")


@pytest.mark.parametrize("slug", ["random-bitflip", "optical-quantize"])
@pytest.mark.parametrize(("key", "counter", "words"), KNOWN_ANSWERS)
def test_philox_gives_the_known_answers(load_reference, slug, key, counter, words):
    assert [int(word) for word in load_reference(slug).philox(key, torch.tensor(counter))] == words


def test_reference_is_the_loop_over_elements(bitflip, draw):
    def flips(count, seed, index):
        # On Python's integers, which never wrap.
        words = [word for group in range(3) for word in bitflip.philox(seed + group, (index, 0, 0, 0))]
        return functools.reduce(operator.and_, words[:count]) if count else 0

    for case in (case for case in bitflip.CASES if case.cpu):
        x, n_exp, n_frac, seed_exp, seed_frac, threshold = case.inputs(draw).values()
        expected = []
        for index, value in enumerate(x.tolist()):
            (bits,) = struct.unpack("I", struct.pack("f", value))
            bits ^= flips(n_exp, seed_exp, index) & 0xFF800000 | flips(n_frac, seed_frac, index) & 0x007FFFFF
            (result,) = struct.unpack("f", struct.pack("I", bits))
            expected.append(bits if threshold < 0 or abs(result) < threshold else 0)

        out = bitflip.reference(x, n_exp, n_frac, seed_exp, seed_frac, threshold)["out_bits"]

        assert out.view(torch.uint32).tolist() == expected, case.name


def test_each_field_flips_at_its_own_rate(bitflip):
    out = bitflip.reference(torch.zeros(100_000), 2, 5, 11, 99, -1.0)["out_bits"]

    rates = [float(((out >> bit) & 1).double().mean()) for bit in range(32)]

    assert rates == pytest.approx([2**-5] * 23 + [2**-2] * 9, rel=0.1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n_exp": 13}, "between 0 and 12"),
        ({"n_frac": -1}, "between 0 and 12"),
        ({"seed_frac": 2**30}, "seed_frac must be"),
        ({"threshold": 1e39}, "normal float32"),
        ({"x": torch.tensor([torch.nan])}, "finite"),
    ],
)
def test_check_refuses(bitflip, draw, change, message):
    with pytest.raises(ValueError, match=message):
        bitflip.check(**{**bitflip.normal(draw, n=1, n_exp=1, n_frac=1, threshold=1.0), **change})
