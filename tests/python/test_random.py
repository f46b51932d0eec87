"""Random numbers, bit for bit against docs/random.md written out in NumPy, and their statistics."""

import itertools
import math

import numpy as np
import pytest
import scipy.stats

import stridewise as sw
from support import FLOATS, INTEGERS, Counters, assert_same, upload

SEED = 0xFEDC_BA98_7654_3210
COUNT = 4099


def block(seed, positions):
    """Threefry-2x32-20, giving the high and the low words."""
    mask = 2**32 - 1
    keys = [seed >> 32 & mask, seed & mask]
    keys.append(keys[0] ^ keys[1] ^ 0x1BD11BDA)
    a, b = (positions >> 32) + keys[0] & mask, (positions & mask) + keys[1] & mask
    for group in range(1, 6):
        for rotation in (13, 15, 26, 6) if group % 2 else (17, 29, 16, 24):
            a = a + b & mask
            b = (b << rotation & mask | b >> 32 - rotation) ^ a
        a, b = a + keys[group % 3] & mask, b + keys[(group + 1) % 3] + group & mask
    return a, b


def words(seed, offset=0, count=COUNT):
    positions = np.arange(count, dtype=np.uint64) + offset
    return *block(seed, positions), *block(seed, positions ^ 2**63)


def uniform(dtype, low=0.0, high=1.0, **stream):
    a1, a0, _, _ = words(**stream)
    bits = np.finfo(dtype).nmant + 1
    fraction = ((a1 << 32 | a0) >> 64 - bits).astype(dtype) / 2**bits
    low, high = np.asarray(low, dtype), np.asarray(high, dtype)
    values = low + (high - low) * fraction
    return np.where(values == high, low, values)


def series(x, coefficient):
    total = np.zeros_like(x)
    for k in reversed(range(7 if x.dtype == np.float32 else 11)):
        total = total * (x * x) + coefficient(k)
    return total * x


def radius_and_turn(dtype, **stream):
    a1, a0, b1, b0 = words(**stream)
    if dtype == "float32":
        u, t = ((a1 << 8 | a0 & 255) + 0.5) / 2**40, ((a0 >> 8) + 0.5) / 2**24 - 0.5
        return u.astype(dtype), t.astype(dtype)
    u = [(2 * number + 1) / 2**65 for number in (a1 << 32 | b1).tolist()]
    t = [(2 * number + 1 - 2**53) / 2**54 for number in (a0 << 21 | b0 >> 11).tolist()]
    return np.array(u), np.array(t)


def normal(dtype, **stream):
    u, t = radius_and_turn(dtype, **stream)
    m, e = np.frexp(u)
    m, e = np.where(m < 0.75, m * 2, m), (e - (m < 0.75)).astype(dtype)
    log = e * math.log(2) + series((m - 1) / (m + 1), lambda k: 2 / (2 * k + 1))
    return np.sqrt(log * -2) * series(t * math.pi, lambda k: (-1) ** k / math.factorial(2 * k + 1))


def integers(low, high, **stream):
    span = high - low
    a1, a0, b1, b0 = (word.astype(object) for word in words(**stream))
    if span <= 2**32:
        return (low + ((a1 << 32 | a0) * span >> 64)).tolist()
    return (low + ((a1 << 96 | a0 << 64 | b1 << 32 | b0) * span >> 128)).tolist()


@pytest.mark.parametrize(
    ("key", "counter", "answer"),
    [
        (0, 0, 0x6B200159_99BA4EFE),
        (2**64 - 1, 2**64 - 1, 0x1CB996FC_BB002BE7),
        (0x13198A2E_03707344, 0x243F6A88_85A308D3, 0xC4923A9C_483DF7A0),
    ],
)
def test_the_known_answers_of_random123(key, counter, answer, device):
    high, low, _, _ = words(key, counter, 1)
    assert (high << 32 | low).item() == answer
    offset = upload(np.array(counter, np.uint64), device)
    assert (
        sw.random_integers(
            (),
            seed=key,
            low=0,
            high=2**64 - 1,
            offset=offset,
            dtype=sw.uint64,
            device=None,
            endpoint=True,
        ).item()
        == answer
    )


@pytest.mark.parametrize("dtype", FLOATS)
def test_uniform_bits(dtype, device):
    for low, high, offset in [(0.0, 1.0, 0), (-0.3, 77.7, 5), (1.0, 1 + 2**-21, 2**32 - 9)]:
        actual = sw.random_uniform(
            COUNT, seed=SEED, low=low, high=high, offset=offset, dtype=dtype, device=device
        )
        assert_same(actual, uniform(dtype, low, high, seed=SEED, offset=offset))
        assert low <= np.asarray(actual).min() <= np.asarray(actual).max() < high


@pytest.mark.parametrize("dtype", FLOATS)
def test_normal_bits(dtype, device):
    expected = normal(dtype, seed=3, count=50_001)
    assert_same(sw.random_normal(50_001, seed=3, dtype=dtype, device=device), expected)
    actual = sw.random_normal(50_001, seed=3, mean=0.1, std=2.7, dtype=dtype, device=device)
    assert_same(actual, 0.1 + 2.7 * expected)


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_series_are_accurate(dtype):
    u, t = (x.astype(np.longdouble) for x in radius_and_turn(dtype, seed=4))
    exact = np.sqrt(-2 * np.log(u)) * np.sin(t * np.arccos(np.longdouble(-1)))
    np.testing.assert_allclose(
        sw.random_normal(COUNT, seed=4, dtype=dtype), exact, 4 * np.finfo(dtype).eps
    )


def test_integer_bits(device):
    for low, high in [
        (0, 1),
        (-3, 4),
        (5, 2**32),
        (-1, 2**32 - 1),
        (0, 2**32 + 1),
        (-(2**63), 7**22),
    ]:
        actual = sw.random_integers(COUNT, seed=SEED, low=low, high=high, device=device)
        assert (actual.dtype, actual.tolist()) == (sw.int64, integers(low, high, seed=SEED))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_over_a_whole_dtype(dtype, cpu):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    actual = sw.random_integers(
        COUNT, seed=1, low=low, high=high, dtype=dtype, device=cpu, endpoint=True
    )
    assert_same(actual, np.array(integers(low, high + 1, seed=1), dtype))


def test_half_floats(device):
    wide = uniform("float32", -2.0, 1.0, seed=5, count=50_001)
    nearest = wide.astype(np.float16)
    expected = np.where(nearest > wide, np.nextafter(nearest, np.float16(-9)), nearest)
    assert_same(
        sw.random_uniform(50_001, seed=5, low=-2.0, high=1.0, dtype=sw.float16, device=device),
        expected,
    )
    truncated = (uniform("float32", seed=5).view(np.uint32) & 0xFFFF0000).view(np.float32)
    actual = sw.random_uniform(COUNT, seed=5, dtype=sw.bfloat16, device=device)
    assert_same(sw.astype(actual, sw.float32), truncated)
    actual = sw.random_normal(COUNT, seed=5, dtype=sw.float16, device=device)
    assert_same(actual, normal("float32", seed=5).astype(np.float16))


def test_bounds_may_be_arrays_or_far_apart(cpu):
    highs = np.arange(1.0, 4.0)
    expected = uniform("float64", 0.5, np.tile(highs, 5), seed=6, count=15).reshape(5, 3)
    assert_same(sw.random_uniform((5, 3), seed=6, low=0.5, high=upload(highs, cpu)), expected)
    actual = np.asarray(sw.random_uniform(COUNT, seed=6, low=-1e308, high=1e308, device=cpu))
    np.testing.assert_allclose(actual / 1e308, uniform("float64", -1, 1, seed=6), 0, 1e-15)


def test_chunks_and_shapes_show_one_stream(cpu):
    whole = uniform("float32", seed=7)
    for offset, shape in [(0, ()), (9, (0, 3)), (1, (1023,)), (1024, (5, 41, 5)), (4098, (1,))]:
        actual = sw.random_uniform(shape, seed=7, offset=offset, dtype=sw.float32, device=cpu)
        assert_same(actual, whole[offset : offset + math.prod(shape)].reshape(shape))


def test_a_seed_is_the_same_in_any_dtype(cpu):
    for seed, dtype in [(-5, "int8"), (-5, "int64"), (200, "uint8"), (2**32 - 1, "uint32")]:
        expected = uniform("float64", seed=seed, count=9)
        assert_same(sw.random_uniform(9, seed=seed, device=cpu), expected)
        assert_same(sw.random_uniform(9, seed=sw.asarray(seed, dtype, device=cpu)), expected)


def test_a_fused_function_takes_new_seeds_without_tracing(device):
    @sw.fuse
    def noisy(x, seed, offset):
        return x + sw.random_normal(x.shape, seed=seed, offset=offset, dtype=x.dtype).T

    ones = sw.ones((30, 30), sw.float32, device=device)
    for seed, offset in [(1, 0), (2, 2**40)]:
        arguments = upload(np.array(seed), device), upload(np.array(offset), device)
        counters = Counters(device)
        actual = noisy(ones, *arguments)
        assert (noisy.cache_info().traces, counters["dispatches"]) == (1, 1)
        noise = normal("float32", seed=seed, offset=offset, count=900)
        assert_same(actual, 1 + noise.reshape(30, 30).T)


def test_distributions():
    count = 4_000_000
    z = np.asarray(sw.random_normal(count, seed=8, dtype=sw.float32))
    edges = np.array([-np.inf, *np.arange(-4.5, 4.6, 0.25), np.inf])
    expected = np.diff(scipy.stats.norm.cdf(edges)) * count
    assert scipy.stats.chisquare(np.histogram(z, edges)[0], expected).pvalue > 1e-3
    thirds = np.asarray(sw.random_integers(300_000, seed=8, low=0, high=3 * 2**62, dtype=sw.uint64))
    for bins in (thirds >> 62, thirds % 3):
        assert scipy.stats.chisquare(np.bincount(bins.astype(int))).pvalue > 1e-3
    streams = [
        np.asarray(sw.random_uniform(250_000, seed=s, offset=n)) for s in (0, 1) for n in (0, 1)
    ]
    for a, b in itertools.combinations(streams, 2):
        assert abs(np.corrcoef(a, b)[0, 1]) < 4 / 500


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sw.random_uniform(3, seed=1.5), TypeError, "'seed' must be an integer"),
        (lambda: sw.random_uniform(3, seed=sw.arange(3)), TypeError, "rank 0"),
        (lambda: sw.random_uniform(3, seed=1, offset=-1), ValueError, "negative"),
        (lambda: sw.random_uniform(3, seed=1, offset=2**63 - 2), ValueError, "past 2"),
        (lambda: sw.random_uniform(-3, seed=1), ValueError, "negative extent"),
        (
            lambda: sw.random_uniform(3, seed=1, low=sw.zeros((2, 3))),
            ValueError,
            "cannot broadcast",
        ),
        (lambda: sw.random_normal(3, seed=1, dtype=sw.complex64), TypeError, "real float"),
        (lambda: sw.random_normal(3, seed=1, mean=1j), TypeError, "complex"),
        (
            lambda: sw.random_integers(3, seed=1, low=0, high=5, dtype=sw.float32),
            TypeError,
            "integer dtype",
        ),
        (lambda: sw.random_integers(3, seed=1, low=0, high=5.5), TypeError, "must be integers"),
        (lambda: sw.random_integers(3, seed=1, low=5, high=5), ValueError, "no integers"),
        (
            lambda: sw.random_integers(3, seed=1, low=0, high=257, dtype=sw.uint8),
            OverflowError,
            "fit uint8",
        ),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()
