"""Only arithmetic may take a subnormal for zero, on any device."""

import ml_dtypes
import numpy as np
import pytest

import stridewise as sw
from support import FLOATS, assert_same, upload

DTYPES = [*FLOATS, "bfloat16"]


def edges(dtype):
    """Both signs of zero, subnormals, their normal neighbours, infinity and NaN."""
    info = ml_dtypes.finfo(dtype)
    least, tiny = float(info.smallest_subnormal), float(info.tiny)
    sizes = np.array([0, least, 2 * least, tiny / 2, tiny - least, tiny, 1, np.inf, np.nan])
    return np.concatenate([sizes, -sizes]).astype(dtype)


def check(device, function, *arrays):
    """The function is fused, so that each test compiles few kernels."""
    actual = sw.fuse(lambda *xs: function(sw, *xs))(*(upload(x, device) for x in arrays))
    with np.errstate(invalid="ignore", over="ignore"):
        expected = function(np, *arrays)
    for position, (one, other) in enumerate(zip(actual, expected, strict=True)):
        assert_same(one, np.asarray(other), f"result {position}")


@pytest.mark.parametrize("dtype", DTYPES)
def test_comparisons(device, dtype):
    def compare(xp, x, y):
        return [x == y, x != y, x < y, x <= y, x > y, x >= y]

    def compare_with_constants(xp, x):
        least = float(ml_dtypes.finfo(dtype).smallest_subnormal)
        return [each for y in (0.0, least, -1.0) for each in compare(xp, x, y)]

    check(device, compare, edges(dtype)[:, None], edges(dtype))
    check(device, compare_with_constants, edges(dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_extremes_signs_and_rounding(device, dtype):
    def choose(xp, x, y):
        return [xp.maximum(x, y), xp.minimum(x, y), xp.where(x, x, y)]

    def unary(xp, x):
        return [xp.sign(x), -x, abs(x), xp.floor(x), xp.ceil(x), xp.trunc(x), xp.logical_not(x)]

    x = edges(dtype)
    check(device, choose, x[:, None], x[x != 0])
    check(device, unary, x[~np.isnan(x)])


@pytest.mark.parametrize("dtype", FLOATS)
def test_reductions(device, dtype, rng):
    def reduce(xp, x):
        names = ["max", "min", "argmax", "argmin", "any", "all", "count_nonzero"]
        return [getattr(xp, name)(x, axis=1) for name in names]

    counts = rng.integers(-500, 500, (3, 3000))
    counts[1] = abs(counts[1]) + 1
    check(device, reduce, (counts * float(np.finfo(dtype).smallest_subnormal)).astype(dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_extremes_of_every_pair(device, dtype):
    def reduce(xp, x):
        extremes = [xp.max(x, axis=1), xp.min(x, axis=1)]
        # Either of two zeros is a right extreme.
        values = [xp.where(extreme == 0, 0, extreme) for extreme in extremes]
        return [*values, xp.argmax(x, axis=1), xp.argmin(x, axis=1)]

    def is_extreme(xp, x):
        return [x == xp.max(x, axis=1, keepdims=True), x == xp.min(x, axis=1, keepdims=True)]

    bits = f"u{np.dtype(dtype).itemsize}"
    infinities = np.array([np.inf, -np.inf], dtype).view(bits)
    odd_nans = np.concatenate([infinities + 1, infinities | (infinities - 1)]).view(dtype)
    values = np.concatenate([edges(dtype), odd_nans])
    pairs = np.stack(np.meshgrid(values, values), axis=-1).reshape(-1, 2)
    check(device, reduce, np.repeat(pairs, 50, axis=1))
    check(device, is_extreme, np.repeat(pairs, 50, axis=1))


@pytest.mark.parametrize("dtype", [*FLOATS, "complex64"])
def test_searches_and_sets(device, dtype):
    x = (np.array([2, 0, -1, 1, 2, 5]) * float(np.finfo(dtype).smallest_subnormal)).astype(dtype)
    array, ordered = upload(x, device), np.sort(x)
    assert_same(sw.unique_values(array), np.unique(x))
    assert_same(sw.nonzero(array)[0], np.nonzero(x)[0])
    assert_same(sw.searchsorted(upload(ordered, device), array), np.searchsorted(ordered, x))
    assert_same(sw.isin(array, array[:2]), np.isin(x, x[:2]))


@pytest.mark.parametrize("dtype", DTYPES)
def test_casts(device, dtype, rng):
    def cast(xp, x):
        targets = ["bool", "float32", "float64", "complex128"]
        return [xp.astype(x, getattr(xp, target)) for target in targets]

    # Halves of float32's least subnormal are ties, and the largest rounds up to a normal number.
    halves = np.concatenate([np.arange(-9, 9), rng.integers(-(2**25), 2**25, 200), [2**24 - 1]])
    x = np.concatenate([edges(dtype), (halves * 2.0**-150).astype(dtype)])
    check(device, cast, x[~np.isnan(x)])


def test_a_float64_rounds_to_a_subnormal_bfloat16(device):
    x = np.arange(-300, 300) * 2.0**-135
    assert_same(sw.astype(upload(x, device), sw.bfloat16), x.astype(ml_dtypes.bfloat16))


def test_the_sign_of_a_complex_number(device):
    z = (np.array([3 - 4j, -1, 2j, 0]) * 2.0**-140).astype(np.complex64)
    np.testing.assert_allclose(sw.sign(upload(z, device)), [0.6 - 0.8j, -1, 1j, 0], rtol=2e-7)


def test_a_subnormal_divisor_is_not_zero(device):
    def divide(xp, x, y):
        return [xp.floor_divide(x, y), xp.remainder(x, y)]

    check(device, divide, np.float32([2.0**-120, 1, -1e-40]), np.float32([2.0**-140, 2.0**-140, 1]))


def test_kernels(device):
    @sw.kernel
    def largest(x, best, positive):
        i = sw.global_id(0)
        kept = x[0]
        for j in range(i + 1):
            if x[j] > kept:
                kept = x[j]
        positive[i] = kept > 0
        sw.atomic_max(best, 0, kept)

    x = upload(np.float32([-2e-40, -1e-40, 1e-40, 3e-40, 2e-40]), device)
    best, positive = sw.zeros(1, sw.float32, device=device), sw.zeros(5, sw.bool, device=device)
    largest(x, best, positive, grid=5)
    assert_same(best, np.float32([3e-40]))
    assert positive.tolist() == [False, False, True, True, True]
