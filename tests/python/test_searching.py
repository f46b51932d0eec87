"""nonzero, searchsorted, isin, repeat and the set functions, against NumPy."""

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, pick, random_shape, random_values, scatter, upload

DTYPES = ["bool", "int8", "uint64", "float16", "float32", "float64", "complex64"]
LENGTHS = [0, 1, 2, 255, 256, 257, 1025, 4096, 70001]


def with_ties(rng, shape, dtype):
    """Many equal values, and for floats the special ones."""
    with np.errstate(over="ignore"):
        pool = random_values(rng, (12,), dtype)
    pool[0] = 0
    if pool.dtype.kind in "fc":
        pool[1:5] = [-0.0, np.nan, np.inf, -np.inf]
    return np.asarray(pool[rng.integers(12, size=shape)])


def assert_unique(array, x):
    expected = np.unique(x, True, True, True, equal_nan=False)
    for actual, wanted in zip(sw.unique_all(array), expected, strict=True):
        assert_same(actual, wanted)
    assert_same(sw.unique_values(array), expected[0])
    assert_same(sw.unique_counts(array).counts, expected[3])
    assert_same(sw.unique_inverse(array).inverse_indices, expected[2])


@pytest.mark.parametrize("dtype", DTYPES)
def test_dtypes_and_layouts(dtype, device, rng, rounds):
    for _ in rounds(1):
        x = scatter(rng, with_ties(rng, random_shape(rng, 1)[:3], dtype), device)
        for actual, expected in zip(sw.nonzero(x.array), np.nonzero(x.host), strict=True):
            assert_same(actual, expected)
        assert_unique(x.array, x.host)
        members = np.sort(rng.choice(x.host.ravel(), 5))
        array = scatter(rng, members, device).array
        side = pick(rng, ["left", "right"])
        assert_same(
            sw.searchsorted(array, x.array, side=side), np.searchsorted(members, x.host, side)
        )
        assert_same(sw.isin(x.array, array), (x.host[..., None] == members).any(-1))


@pytest.mark.parametrize("length", LENGTHS)
def test_lengths(length, device, rng):
    x = rng.integers(-1, length // 3 + 1, length, "int32")
    array = upload(x, device)
    assert_same(sw.nonzero(array % 3)[0], np.nonzero(x % 3)[0])
    assert_unique(array, x)
    order = np.argsort(x)
    found = sw.searchsorted(array, array + 1, side="right", sorter=upload(order, device))
    assert_same(found, np.searchsorted(x, x + 1, "right", order))
    assert_same(sw.isin(array, array[::5], invert=True), np.isin(x, x[::5], invert=True))
    assert_same(sw.repeat(array, array % 4), np.repeat(x, x % 4))


def test_scalars_are_compared_by_value(device):
    x = sw.asarray([1, 2, 200], dtype=sw.uint8, device=device)
    assert [sw.searchsorted(x, value).item() for value in (-1, 2, 2.5, 300)] == [0, 1, 2, 3]
    assert sw.isin(x, 456).tolist() == [False] * 3
    assert sw.isin(200, x).item() is True
    signed = upload(np.array([2**63 - 1, -1, 5]), device)
    unsigned = upload(np.array([2**63, 2**64 - 1, 5], np.uint64), device)
    assert sw.isin(signed, unsigned).tolist() == [False, False, True]


def test_repeat(device, rng, rounds):
    for _ in rounds(6):
        x = scatter(rng, with_ties(rng, random_shape(rng, 1)[:3], pick(rng, DTYPES)), device)
        axis = pick(rng, [None, 0, -1])
        extent = x.host.size if axis is None else x.host.shape[axis]
        repeats = rng.integers(4, size=pick(rng, [(), (1,), (extent,)]))
        expected = np.repeat(x.host, repeats, axis)
        given = upload(repeats, device) if repeats.ndim else int(repeats)
        assert_same(sw.repeat(x.array, given, axis=axis), expected)


def test_in_a_fused_function(device, rng):
    def compute(xp, edges, x):
        return xp.repeat(xp.searchsorted(edges * 2, x + 1), 3) * xp.isin(xp.repeat(x, 3), edges)

    edges, x = np.arange(0, 900, 7), rng.integers(1000, size=500)
    arrays = upload(edges, device), upload(x, device)
    assert_same(sw.fuse(lambda *a: compute(sw, *a))(*arrays), compute(np, edges, x))
    for op in (sw.nonzero, sw.unique_all, sw.unique_values, lambda x: sw.repeat(x, x)):
        with pytest.raises(RuntimeError, match="depends on the values"):
            sw.fuse(op)(arrays[1])


def test_bad_arguments(device):
    x = sw.asarray([3, -1], device=device)
    for error, message, call in [
        (ValueError, "rank 0", lambda: sw.nonzero(x[0])),
        (ValueError, "'left' or 'right'", lambda: sw.searchsorted(x, x, side="up")),
        (ValueError, "one axis", lambda: sw.searchsorted(x[None], x)),
        (ValueError, "the sorter has shape", lambda: sw.searchsorted(x, x, sorter=x[:1])),
        (IndexError, "index 3", lambda: sw.searchsorted(x, x, sorter=x).tolist()),
        (ValueError, "-1 times", lambda: sw.repeat(x, x)),
        (ValueError, "-2 times", lambda: sw.repeat(x, -2)),
        (ValueError, "broadcast", lambda: sw.repeat(x[:0], x)),
        (TypeError, "integers", lambda: sw.repeat(x, 1.5)),
        (OverflowError, "too much", lambda: sw.repeat(x, sw.full_like(x, 2**63 - 1))),
    ]:
        with pytest.raises(error, match=message):
            call()
