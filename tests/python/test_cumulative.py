"""cumulative_sum and cumulative_prod, against NumPy."""

import numpy as np
import pytest

import stridewise as sw
from support import DTYPES, STORAGE_DTYPES, assert_same, pick, scatter, upload

ALL_DTYPES = DTYPES + STORAGE_DTYPES
NAMES = ["cumulative_sum", "cumulative_prod"]


def is_cpu(device):
    return device.name.startswith("local-")


def exact_values(rng, shape, dtype, name):
    """Whose running totals do not depend on the order of operations."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < (0.5 if name == "cumulative_sum" else 0.99)
    if dtype.kind in "iu":  # Odd, so that products never become 0.
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype) | 1
    return rng.choice([1, -1, 1j, -1j] if dtype.kind == "c" else [1, -1], shape).astype(dtype)


def check(name, x, values, **options):
    note = f"{name} {values.dtype}{values.shape} {options}"
    assert_same(getattr(sw, name)(x, **options), getattr(np, name)(values, **options), note)


@pytest.mark.parametrize("name", NAMES)
def test_every_dtype(device, rng, name):
    few = ["bool", "float16", "complex128"] if name == "cumulative_sum" else ["complex64"]
    for dtype in ALL_DTYPES if is_cpu(device) else few:
        values = exact_values(rng, (2, 2500), dtype, name)
        check(name, upload(values, device), values, axis=1)


def test_any_axis_and_layout(device, rng):
    for _ in range(200 if is_cpu(device) else 4):
        shape = tuple(rng.integers(1, pick(rng, [4, 12, 40]), rng.integers(1, 4)).tolist())
        name, dtype = (pick(rng, NAMES), pick(rng, ALL_DTYPES))
        if not is_cpu(device):
            name, dtype = "cumulative_sum", "int64"
        twin = scatter(rng, exact_values(rng, shape, dtype, name), device)
        axis = int(rng.integers(-len(shape), len(shape)))
        check(name, twin.array, twin.host, axis=axis, include_initial=rng.random() < 0.5)
        twin.assert_same_bytes()


def test_broadcast_rows(device, rng):
    values = exact_values(rng, (50,), "int64", "cumulative_sum")
    x = sw.broadcast_to(upload(values, device), (3, 50))
    for axis in (0, 1):
        check("cumulative_sum", x, np.broadcast_to(values, (3, 50)), axis=axis)


def test_extents_around_each_boundary(device, rng):
    """Of a work-item's share, of tiles, and of the tiles of their totals."""
    lengths = [edge + step for edge in (2, 8, 128, 256, 1024, 2048, 4096) for step in (-1, 0, 1)]
    shapes = [(2 + 3000 // length, length, inner) for length in lengths for inner in (1, 3)]
    shapes += [(3, length, inner) for length in (2, 9, 257) for inner in (16, 17, 255, 1025)]
    shapes += [(2, 256 * 257 + step, 1) for step in (0, 1)] + [(1, 128 * 130, 16)]
    for shape in shapes:
        values = exact_values(rng, shape, "int64", "cumulative_sum")
        check("cumulative_sum", upload(values, device), values, axis=1)


def test_elements_are_converted_first(device):
    values = np.array([100.75, 100.75, -3.5, 120], np.float32)
    expected = np.cumulative_sum(values.astype(np.int8), dtype=np.int8)
    assert_same(sw.cumulative_sum(upload(values, device), dtype=sw.int8), expected)


def test_half_types_accumulate_in_float32(device):
    counts = np.arange(1, 5001, dtype=np.float32)
    ones = upload(np.ones(5000, np.float32), device)
    assert_same(sw.cumulative_sum(sw.astype(ones, sw.float16)), counts.astype(np.float16))
    totals = sw.astype(sw.cumulative_sum(ones, dtype=sw.bfloat16), sw.float32)
    np.testing.assert_allclose(np.asarray(totals), counts, rtol=2**-8)


@pytest.mark.parametrize("shape", [(5_000_000, 1), (100_000, 4)])
def test_long_sums_stay_accurate(device, shape):
    """Equal elements make the errors of a sum in turn pile up."""
    values = np.full(shape, 0.1, np.float32)
    exact = np.arange(1, shape[0] + 1)[:, None] * np.float64(values[0, 0])
    error = np.asarray(sw.cumulative_sum(upload(values, device), axis=0)) / exact - 1
    assert np.abs(error).max() < 16 * np.finfo(np.float32).eps


def test_products_whose_parts_are_out_of_range(device, rng):
    """Every running product is an ordinary number, a zero that stays one, or an infinity."""
    exponents = rng.integers(-60, 60, 5000)
    exponents[::2] = 0
    exponents[7::8], exponents[1::8] = -100, 100
    swinging = np.ldexp(rng.uniform(0.99, 1.01, 5000), np.diff(exponents, prepend=0))
    values = np.array([swinging, np.arange(5000), -np.arange(5000), np.arange(1, 5001)], np.float32)
    values[2, 4000] = np.inf
    with np.errstate(over="ignore", invalid="ignore"):
        expected = np.cumprod(values, axis=1)
    result = np.asarray(sw.cumulative_prod(upload(values, device), axis=1))
    np.testing.assert_allclose(result, expected, rtol=2e-5)
    assert_same(result[1:3], expected[1:3])


@pytest.mark.parametrize(("dtype", "large"), [("complex64", 1e10), ("complex128", 1e100)])
def test_complex_products_whose_parts_are_out_of_range(device, rng, dtype, large):
    turns = rng.choice([1, 1j, -1, -1j], 5000)
    exponents = rng.integers(-60, 60, 5000)
    exponents[::2] = 0
    exponents[7::8], exponents[1::8] = -100, 100
    swinging = np.exp2(np.diff(exponents, prepend=0)) * np.exp(1j * rng.uniform(-3, 3, 5000))
    values = np.array([swinging, large * turns, np.full(5000, large), turns], dtype)
    values[1:3, 0] = 0
    values[3, 0] = 1e20 + 1e-20j
    expected = np.cumprod(values.astype(complex), axis=1)
    array = upload(values, device)
    np.testing.assert_allclose(sw.cumulative_prod(array, axis=1), expected, rtol=2e-5)
    np.testing.assert_allclose(sw.cumulative_prod(array.T, axis=0).T[1:], expected[1:], rtol=0)
    assert sw.prod(array, axis=1).tolist()[1:] == expected[1:, -1].tolist()


def test_the_number_of_threads_does_not_matter(rng):
    values = rng.normal(size=300_000)
    one, many = (sw.cumulative_sum(upload(values, name)) for name in ("local-sync", "local-task"))
    assert_same(one, many)


def test_special_values_stay_in_their_rows(device):
    values = np.full((4, 3000), -0.0, np.float32)
    values[0, 7] = np.nan
    values[1, [5, 2500]] = np.inf, -np.inf
    values[3, 2100] = 0.0
    for part in (values, values[:, :10].copy()):
        with np.errstate(invalid="ignore"):
            check("cumulative_sum", upload(part, device), part, axis=1)


@pytest.mark.parametrize("name", NAMES)
def test_empty_arrays_and_scalars(device, name):
    for shape in [(0,), (0, 3), (3, 0), ()]:
        values = np.full(shape, 5, np.int64)
        for include_initial in (False, True):
            check(name, upload(values, device), values, axis=0, include_initial=include_initial)


def test_in_a_fused_function(device, rng):
    @sw.fuse
    def accumulate(x):
        x[...] = sw.cumulative_sum(x * 3) - x

    values = rng.integers(100, size=5000)
    x = upload(values, device)
    accumulate(x)
    assert_same(x, np.cumsum(values * 3) - values)


@pytest.mark.parametrize("name", NAMES)
def test_bad_arguments(name):
    function, x = getattr(sw, name), sw.asarray(np.ones((2, 3), np.complex64))
    with pytest.raises(ValueError, match=r"\(2, 3\) needs an axis"):
        function(x)
    with pytest.raises(IndexError, match="axis -3"):
        function(x, axis=-3)
    for dtype in ("bool", "float32"):
        with pytest.raises(TypeError, match=f"cannot (have dtype|become) {dtype}"):
            function(x, axis=0, dtype=dtype)
