"""The ops that make new arrays, against NumPy and exact arithmetic."""

import itertools

import numpy as np
import pytest

import stridewise as sw
from support import (
    DTYPES,
    INTEGERS,
    STORAGE_DTYPES,
    Counters,
    assert_same,
    pick,
    random_shape,
    random_twin,
    upload,
)

NAMES = [*DTYPES, *STORAGE_DTYPES]
LENGTHS = [0, 1, 2, 15, 17, 255, 257, 1023, 1024, 1025, 4097, 100_003]


def test_arange_of_every_length(cpu):
    for length in LENGTHS:
        assert_same(sw.arange(length, device=cpu), np.arange(length))
        assert_same(
            sw.arange(length, -3, -2, sw.int32, device=cpu), np.arange(length, -3, -2, "i4")
        )


@pytest.mark.parametrize("dtype", INTEGERS)
def test_arange_is_exact_over_a_whole_dtype(dtype, cpu):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    seventh = (high - low) // 7
    for arguments in [
        (low, high, seventh),
        (high, low, -seventh),
        (high - 3, high + 1, 1),
        (low + 3, low, -1),
        (low, high, high),
        (high, low, 1),
    ]:
        assert sw.arange(*arguments, dtype, device=cpu).tolist() == list(range(*arguments))


def test_arange_of_floats_has_numpys_bits(cpu, rng):
    cases = [(1, 2, 0.1), (0, 0.3, 0.1), (5.0,), (2.5, -1, -0.7), (1, 0, 0.5), (0, 1, np.inf)]
    cases += [(*rng.normal(size=2).tolist(), pick(rng, [-0.01, 0.003])) for _ in range(10)]
    for arguments in cases:
        assert_same(sw.arange(*arguments, device=cpu), np.arange(*arguments), str(arguments))


def test_arange_in_other_dtypes(cpu):
    for dtype in ("float16", "float32", "complex64"):
        expected = np.arange(-3000, 5000, 7).astype(dtype)
        assert_same(sw.arange(-3000, 5000, 7, dtype, device=cpu), expected)
        assert_same(sw.arange(-2, 2, 0.25, dtype, device=cpu), np.arange(-2, 2, 0.25).astype(dtype))
    assert_same(sw.arange(0.0, 4.5, dtype=sw.int32, device=cpu), np.arange(5, dtype=np.int32))
    assert_same(sw.arange(5, device=cpu) * 0.1, np.arange(5) * 0.1)


def test_linspace_has_numpys_bits_in_float64(device, rng):
    for count, endpoint in itertools.product(LENGTHS, [True, False]):
        start, stop = rng.normal(size=2).tolist()
        actual = sw.linspace(start, stop, count, device=device, endpoint=endpoint)
        assert_same(actual, np.linspace(start, stop, count, endpoint))


def test_linspace_in_float32_is_accurate_and_in_order(device):
    cases = [(0, 1), (1, 0), (-1, 1), (1000, 1001), (0.1, 0.1), (-3e38, 3e38), (1e-30, -7.3)]
    for (start, stop), count in itertools.product(np.float32(cases).tolist(), [2, 101, 100_003]):
        actual = np.asarray(sw.linspace(start, stop, count, sw.float32, device=device))
        assert (actual.dtype, actual[0], actual[-1]) == (np.float32, start, stop)
        assert np.all(np.diff(actual.astype(float)) * (stop - start) >= 0)
        slack = 2**-23 * max(abs(start), abs(stop)) if start * stop < -1 else 1e-15
        np.testing.assert_allclose(actual, np.linspace(start, stop, count), 2**-22, slack)
    assert_same(
        sw.linspace(-1, 1, 21, sw.float32, device=device), np.linspace(-1, 1, 21, dtype="f4")
    )


def test_linspace_in_other_dtypes(cpu):
    for dtype in ("float16", "int32", "complex64"):
        assert_same(sw.linspace(-4, 3, 29, dtype, device=cpu), np.linspace(-4, 3, 29, dtype=dtype))
    actual = np.asarray(sw.linspace(0.1 + 2j, -3.3j, 50, device=cpu))
    np.testing.assert_allclose(actual, np.linspace(0.1 + 2j, -3.3j, 50), 0, 1e-15, strict=True)
    assert (actual[0], actual[-1]) == (0.1 + 2j, -3.3j)


def test_linspace_between_arrays_or_float_arguments(cpu):
    starts = np.array([1.0, -2.0, 0.3])
    assert_same(sw.linspace(upload(starts, cpu), 7, 5), np.linspace(starts, 7, 5))
    fused = sw.fuse(lambda x, stop: x + sw.linspace(0, stop, 3, device=x.device))
    for stop in (0.7, 9.0):
        assert_same(fused(upload(starts, cpu), stop), starts + np.linspace(0, stop, 3))


def test_ranges_of_many_kinds_on_every_device(device):
    @sw.fuse
    def make(length):
        return [
            sw.arange(2**64 - 1, 2**64 - 1 - 7 * length, -7, sw.uint64, device=device),
            sw.arange(-300, length - 300, 1, sw.int32, device=device),
            sw.arange(0.7, 0.65 + 0.1 * length, 0.1, device=device),
            sw.linspace(0, length - 1, length, sw.float16, device=device),
        ]

    for length in (255, 1025):
        huge, integers, floats, halves = make(length)
        assert huge.tolist() == [2**64 - 1 - 7 * i for i in range(length)]
        assert_same(integers, np.arange(-300, length - 300, dtype=np.int32))
        assert_same(floats, np.arange(0.7, 0.65 + 0.1 * length, 0.1))
        assert_same(halves, np.arange(length, dtype=np.float16))


def test_new_ranges_compile_nothing(device):
    def make(count):
        sw.arange(0.1 * count, count, 0.3 / count, device=device)
        sw.linspace(0.1 * count, 1 / count, count, sw.float32, device=device)
        sw.eye(count, k=count // 2, device=device)

    make(50)
    counters = Counters(device)
    make(77)
    assert counters["compiled_kernels"] + counters["loaded_kernels"] == 0


def test_eye(cpu):
    for rows, columns, k in itertools.product([0, 1, 5, 300], [None, 1, 257], [0, 2, -4, 400]):
        assert_same(sw.eye(rows, columns, k=k, device=cpu), np.eye(rows, columns, k))
    for k in (-(2**63), 2**63, -(2**100)):
        assert_same(sw.eye(3, k=k, device=cpu), np.zeros((3, 3)))


def test_eye_in_every_dtype(cpu):
    for dtype in NAMES:
        assert_same(sw.eye(3, 4, 1, dtype, device=cpu), np.eye(3, 4, 1, dtype))


@pytest.mark.parametrize("name", ["tril", "triu"])
def test_triangles(name, cpu, rng):
    for _ in range(36):
        twin = random_twin(rng, random_shape(rng, min_rank=2), pick(rng, NAMES), cpu)
        k = int(rng.integers(-9, 9))
        assert_same(getattr(sw, name)(twin.array, k=k), getattr(np, name)(twin.host, k))
    not_numbers = np.full((3, 3), np.nan)
    assert_same(getattr(sw, name)(upload(not_numbers, cpu)), getattr(np, name)(not_numbers))
    assert getattr(sw, name)(sw.empty((2, 0, 3), device=cpu)).shape == (2, 0, 3)


@pytest.mark.parametrize("indexing", ["xy", "ij"])
def test_meshgrid(indexing, cpu, rng):
    for lengths in [(), (4,), (3, 70), (2, 0), (2, 3, 4)]:
        twins = [random_twin(rng, (length,), pick(rng, NAMES), cpu) for length in lengths]
        actual = sw.meshgrid(*(twin.array for twin in twins), indexing=indexing)
        expected = np.meshgrid(*(twin.host for twin in twins), indexing=indexing)
        for grid, wanted in zip(actual, expected, strict=True):
            assert_same(grid, wanted)
            grid[...] = False
        for twin in twins:
            twin.assert_same_bytes()


def test_like_keeps_shape_dtype_and_order(cpu, rng):
    for _ in range(24):
        twin = random_twin(rng, random_shape(rng), pick(rng, NAMES), cpu)
        dtype = pick(rng, [None, "float32"])
        assert_same(sw.zeros_like(twin.array, dtype=dtype), np.zeros_like(twin.host, dtype))
        assert_same(sw.ones_like(twin.array, dtype=dtype), np.ones_like(twin.host, dtype))
        assert_same(sw.full_like(twin.array, 3, dtype=dtype), np.full_like(twin.host, 3, dtype))
        actual, expected = sw.empty_like(twin.array), np.empty_like(twin.host)
        assert actual.device == cpu
        for extent, stride, step in zip(
            actual.shape, actual.strides, expected.strides, strict=True
        ):
            assert extent == 1 or stride * expected.itemsize == step


def test_like_on_another_device(device):
    made = sw.full_like(sw.empty((2, 3), sw.int16, device="local-sync"), 7, device=device)
    assert made.device == device
    assert_same(made, np.full((2, 3), 7, np.int16))


def test_ranges_and_grids_need_no_memory_when_fused(device, rng):
    def formula(xp, x):
        on = {"device": x.device}
        across, down = xp.meshgrid(xp.linspace(0, 1, 40, **on), xp.arange(30, **on))
        return xp.tril(x + across * down, k=2) + xp.eye(30, 40, **on) + xp.ones_like(x)

    x = rng.normal(size=(30, 40))
    array, fused = upload(x, device), sw.fuse(lambda x: formula(sw, x))
    counters = Counters(device)
    actual = fused(array)
    assert counters["dispatches"] == 1
    assert_same(actual, formula(np, x))


def test_bad_input():
    for call, error, message in [
        (lambda: sw.arange(0, 5, 0), ValueError, "step cannot be zero"),
        (lambda: sw.arange(np.inf), ValueError, "cannot count"),
        (lambda: sw.arange(0, np.nan), ValueError, "cannot count"),
        (lambda: sw.arange(2**64 - 1), ValueError, "cannot count"),
        (lambda: sw.arange(300, dtype=sw.int8), OverflowError, "fit int8"),
        (lambda: sw.arange(-1, 3, dtype=sw.uint64), OverflowError, "fit uint64"),
        (lambda: sw.arange(0.5, 300, 1.5, dtype=sw.int8), OverflowError, "fit int8"),
        (lambda: sw.arange(2, dtype=sw.bool), TypeError, "bool"),
        (lambda: sw.linspace(0, 1, -1), ValueError, "negative"),
        (lambda: sw.linspace(0, 1j, 3, dtype=sw.float64), TypeError, "cannot become float64"),
        (lambda: sw.eye(3, k=0.5), TypeError, "must be an integer"),
        (lambda: sw.eye(3, k=1.0), TypeError, "eye: k must be an integer"),
        (lambda: sw.tril(sw.eye(3), k=-(2.0**62)), TypeError, "tril: k must be an integer"),
        (lambda: sw.triu(sw.eye(3), k=np.inf), TypeError, "triu: k must be an integer"),
        (lambda: sw.eye(-1), ValueError, "negative"),
        (lambda: sw.eye(2**40), ValueError, "too large"),
        (lambda: sw.tril(sw.ones(())), ValueError, "at least 2 axes"),
        (lambda: sw.meshgrid(sw.ones(3), indexing="yx"), ValueError, "'xy' or 'ij'"),
        (lambda: sw.meshgrid(*[sw.ones(1)] * 33), ValueError, "rank 33"),
        (lambda: sw.full_like(sw.ones(3, sw.int8), 300), OverflowError, "300"),
        (lambda: sw.full(3, sw.asarray(1j), sw.float32), TypeError, "cannot become float32"),
    ]:
        with pytest.raises(error, match=message):
            call()
