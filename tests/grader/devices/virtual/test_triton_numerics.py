"""Triton's arithmetic against torch and ml_dtypes. Where there is a card, it must pass too."""

import ml_dtypes
import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from hypothesis import given, settings
from hypothesis import strategies as st
from triton.language.extra import libdevice
from triton.language.extra.cuda import gdc_wait

quick = settings(max_examples=15, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32)
SIZE = tl.constexpr(32)
NARROW = [torch.bfloat16, torch.float16, torch.float8_e4m3fn, torch.float8_e5m2]


def floats(**limits):
    return st.lists(st.floats(width=32, **limits), min_size=32, max_size=32).map(torch.tensor)


def integers(seed, *shape, low=-4, high=5):
    return torch.randint(low, high, shape, generator=torch.Generator().manual_seed(seed))


def assert_equal(got, expected):
    torch.testing.assert_close(got.double(), expected.double(), rtol=0, atol=0, equal_nan=True)


@triton.jit
def cast(x_ptr, out_ptr, n, ROUNDING: tl.constexpr = None):
    for start in range(0, n, 512):
        i = start + tl.arange(0, 512)
        narrow = tl.load(x_ptr + i, i < n).to(out_ptr.dtype.element_ty, fp_downcast_rounding=ROUNDING)
        tl.store(out_ptr + i, narrow, i < n)


def check_cast(launch, x, dtype):
    out = torch.empty(len(x), dtype=dtype)
    launch(cast, x, out, len(x))

    # A GPU saturates FP8, where torch and ml_dtypes overflow.
    if dtype.itemsize == 1:
        x = x.clamp(torch.finfo(dtype).min, torch.finfo(dtype).max)
    assert_equal(out, x.to(dtype))
    if dtype != torch.float16:
        with np.errstate(all="ignore"):
            rounded = x.numpy().astype(getattr(ml_dtypes, str(dtype).removeprefix("torch.")))
            assert_equal(out, torch.from_numpy(rounded.astype(np.float32)))


@pytest.mark.parametrize("dtype", NARROW, ids=str)
@quick
@given(floats())
def test_casts_round_to_nearest(launch, dtype, x):
    check_cast(launch, x, dtype)


@pytest.mark.parametrize("dtype", NARROW, ids=str)
def test_casts_of_every_tie_and_its_neighbours(launch, dtype):
    codes = torch.arange(256**dtype.itemsize).to(torch.uint8 if dtype.itemsize == 1 else torch.int16)
    values = codes.view(dtype).double()
    ties = ((values + values.roll(1)) / 2).float()

    check_cast(
        launch, torch.cat([values.float(), ties, ties.nextafter(ties * 2), ties.nextafter(ties * 0)]), dtype
    )


@quick
@given(floats(allow_nan=False))
def test_a_cast_toward_zero_drops_the_low_bits(launch, x):
    out = torch.empty(32, dtype=torch.bfloat16)
    launch(cast, x, out, 32, "rtz")

    assert_equal(out, (x.view(torch.int32) & -0x10000).view(torch.float32))


@triton.jit
def arithmetic(x_ptr, y_ptr, out_ptr):
    i = tl.arange(0, SIZE)
    x, y = tl.load(x_ptr + i), tl.load(y_ptr + i)
    results = (x + y, x - y, x * y, tl.maximum(x, y), x * 1.5, x < y, x / y)
    for row in tl.static_range(7):
        tl.store(out_ptr + row * SIZE + i, results[row])


@pytest.mark.parametrize("dtype", NARROW[:2], ids=str)
@quick
@given(floats(), floats(min_value=-100, max_value=100))
def test_sixteen_bit_arithmetic(launch, dtype, x, y):
    x, y, out = x.to(dtype), y.to(dtype), torch.empty(7, 32)
    launch(arithmetic, x, y, out)

    expected = [x + y, x - y, x * y, x.fmax(y), x * 1.5, x < y]
    assert_equal(out[:-1], torch.stack([row.float() for row in expected]))

    # `/` is in float32, and approximate: the PTX manual allows it two units in the last place.
    torch.testing.assert_close(out[-1], x.float() / y.float(), rtol=2**-22, atol=2**-148, equal_nan=True)


@triton.jit
def dot(a_ptr, b_ptr, out_ptr):
    i = tl.arange(0, SIZE)[:, None] * SIZE + tl.arange(0, SIZE)[None, :]
    tl.store(out_ptr + i, tl.dot(tl.load(a_ptr + i), tl.load(b_ptr + i)))


@pytest.mark.parametrize("dtype", NARROW, ids=str)
@quick
@given(seeds)
def test_dot_accumulates_in_float32(launch, dtype, seed):
    a, b = (integers(seed, 2, 32, 32, low=-200, high=200) / 4).to(dtype)
    out = torch.empty(32, 32)
    launch(dot, a, b, out)

    assert_equal(out, a.double() @ b.double())


@triton.jit
def scaled_dot(a_ptr, b_ptr, scales_ptr, out_ptr):
    i = tl.arange(0, SIZE)[:, None]
    a = tl.load(a_ptr + i * 16 + tl.arange(0, 16)[None, :])
    b = tl.load(b_ptr + i * SIZE + i.T)
    scales = tl.load(scales_ptr + i)
    tl.store(out_ptr + i * SIZE + i.T, tl.dot_scaled(a, scales, "e2m1", b, scales, "e4m3"))


@quick
@given(seeds)
def test_scaled_dot_unpacks_and_scales(launch, seed):
    codes, b, powers = integers(seed, 32, 32, low=0, high=16), integers(seed + 1, 32, 32), integers(seed, 32)
    packed = (codes[:, 0::2] | codes[:, 1::2] << 4).byte()
    out = torch.empty(32, 32)
    launch(scaled_dot, packed, b.to(torch.float8_e4m3fn), (powers + 127).byte(), out)

    a = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])[codes % 8] * (1 - codes // 8 * 2)
    assert_equal(out, a @ b.float() * 2.0 ** (powers[:, None] + powers))


# The most units in the last place by which CUDA's programming guide lets each function be off.
ULPS = {"tanh": 2, "exp": 2, "expm1": 1, "log1p": 1, "log2": 1, "rsqrt": 2, "sin": 2, "atan": 2, "asinh": 3}
ULPS |= {"erf": 2, "erfc": 4, "erfinv": 2, "lgamma": 6, "floor": 0, "trunc": 0, "isnan": 0}
NAMES = tl.constexpr(tuple(ULPS))


@triton.jit
def call_each(x_ptr, out_ptr):
    i = tl.arange(0, SIZE)
    for row in tl.static_range(len(NAMES.value)):
        tl.store(out_ptr + row * SIZE + i, getattr(libdevice, NAMES.value[row])(tl.load(x_ptr + i)))


@pytest.mark.parametrize("name", ULPS)
@settings(quick, max_examples=5)
@given(floats(min_value=-20, max_value=20))
def test_libdevice_is_within_its_documented_error(launch, name, x):
    if name == "lgamma":
        # The bound does not hold among its zeros.
        x = torch.where((x > -10.001) & (x < -2.264), -x, x)
    out = torch.empty(len(ULPS), 32)
    launch(call_each, x, out, enable_reflect_ftz=False)

    got, expected = out[list(ULPS).index(name)], getattr(torch, name)(x.double()).float()
    ulps = ULPS[name]
    torch.testing.assert_close(got, expected, rtol=ulps * 2**-23, atol=ulps * 2**-149, equal_nan=True)


@triton.jit
def larger(a, b):
    return tl.maximum(a, b).to(a.dtype)


@triton.jit
def reduce_and_scan(x_ptr, out_ptr):
    i = tl.arange(0, SIZE)
    x = tl.load(x_ptr + i)
    results = (x.sum(), x.min(), x.argmax(0), x.cumsum(0, reverse=True), x.associative_scan(0, larger))
    for row in tl.static_range(5):
        tl.store(out_ptr + row * SIZE + i, results[row])


@pytest.mark.parametrize("dtype", [*NARROW[:2], torch.float32, torch.int8], ids=str)
@quick
@given(seeds)
def test_reductions_and_scans(launch, dtype, seed):
    x, out = integers(seed, 32), torch.empty(5, 32)
    launch(reduce_and_scan, x.to(dtype), out)

    expected = [x.sum(), x.min(), x.argmax(), x.flip(0).cumsum(0).flip(0), x.cummax(0).values]
    assert_equal(out, torch.stack([row.expand(32) for row in expected]))


@triton.jit
def checksum(x_ptr, out_ptr):
    tl.store(out_ptr, tl.load(x_ptr + tl.arange(0, SIZE)).sum())


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64])
def test_a_sum_of_integers_wraps_around(launch, dtype):
    x = torch.from_numpy(np.full(32, np.iinfo(dtype).max, dtype))
    out = torch.zeros(1, dtype=x.dtype)
    launch(checksum, x, out)

    assert out.item() == np.array(-32).astype(dtype)


@triton.jit
def scatter_add(x_ptr, bins_ptr, out_ptr):
    i = tl.arange(0, SIZE)
    # A split gives a strided block, and the mask is a broadcast one.
    _, x = tl.split(tl.join(tl.load(x_ptr + SIZE - 1 - i), tl.load(x_ptr + i)))
    tl.atomic_add(out_ptr + tl.load(bins_ptr + i), x, mask=tl.arange(0, 1) == 0)


@pytest.mark.parametrize("dtype", [*NARROW[:2], torch.float32, torch.int32], ids=str)
@quick
@given(seeds)
def test_atomics_on_shared_addresses(launch, dtype, seed):
    x, bins, out = integers(seed, 32), integers(seed + 1, 32, low=0, high=4), torch.zeros(4, dtype=dtype)
    launch(scatter_add, x.to(dtype), bins, out)

    assert_equal(out, torch.zeros(4).index_add(0, bins, x.float()))


@triton.jit
def integer_operations(x_ptr, out_ptr):
    i = tl.arange(0, SIZE)
    x = tl.load(x_ptr + i)
    results = [tl.umulhi(x, i), (x > 0) + (x > 9), tl.histogram(x, SIZE, (x >= 0) & (x < SIZE))]
    results = results + (x // 3,)  # noqa: RUF005
    for row in tl.static_range(4):
        tl.store(out_ptr + row * SIZE + i, results[row])


@quick
@given(seeds)
def test_integer_operations(launch, seed):
    x, out = integers(seed, 32, low=-8, high=34), torch.empty(4, 32)
    launch(integer_operations, x.int(), out)

    i = torch.arange(32)
    expected = [(x % 2**32 * i) >> 32, (x > 0) ^ (x > 9), (x == i[:, None]).sum(1), (x / 3).trunc()]
    assert_equal(out, torch.stack([row.float() for row in expected]))


@triton.jit
def count_up(out_ptr, n, STEP: tl.constexpr):
    count = 0
    while tl.condition(count < n, disable_licm=True):
        count += STEP
    tl.store(out_ptr, count)


@pytest.mark.timeout(20)
def test_a_loop_with_a_hinted_condition_ends(launch):
    out = torch.zeros(1)
    launch(count_up, out, 10, 4)

    assert out.item() == 12


@triton.jit
def dependent(out_ptr):
    gdc_wait()
    tl.store(out_ptr, tl.load(out_ptr) + 1)
    tl.extra.cuda.gdc_launch_dependents()


def test_a_dependent_launch_sees_the_one_before(launch):
    out = torch.zeros(1)
    for _ in range(2):
        launch(dependent, out, launch_pdl=True)

    assert out.item() == 2
