"""The float8 dtypes, against ml_dtypes."""

import pickle

import ml_dtypes
import numpy as np
import pytest

import stridewise as sw
from dlpack_support import FLOAT8
from support import DTYPES, INTEGERS, STORAGE_DTYPES, assert_same, scatter, upload

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def every(name):
    return np.arange(256, dtype=np.uint8).view(getattr(ml_dtypes, name))


def rounded(values, name):
    return values.astype(getattr(ml_dtypes, name))


def boundaries(name):
    """The format's numbers and the points halfway between them, with a step past either end."""
    numbers = np.abs(every(name).astype(np.float64))
    numbers = np.unique(numbers[np.isfinite(numbers)])
    numbers = np.unique([0, *numbers, 2 * numbers[-1] - numbers[-2], 2 * numbers[-1]])
    points = np.concatenate([numbers, (numbers[1:] + numbers[:-1]) / 2]).astype(np.float32)
    return points[(points > 0) & np.isfinite(points)]


def assert_same_bits(actual, expected):
    actual = np.asarray(actual)
    assert actual.dtype == expected.dtype
    assert_same(actual.view(np.uint8), expected.view(np.uint8))


def assert_same_numbers(actual, expected):
    actual = np.asarray(actual)
    assert actual.dtype == expected.dtype
    assert_same(actual.astype(np.float64), expected.astype(np.float64))


def convert_all(arrays, names, device):
    """In few kernels."""
    convert = sw.fuse(lambda xs: [sw.astype(x, name) for x, name in zip(xs, names, strict=True)])
    return convert([upload(x, device) for x in arrays])


@pytest.mark.parametrize("name", FLOAT8)
def test_every_value_widens(name, device):
    x = every(name)
    others = ["bool", "float32", "float64", "int8"]
    if device.properties["host_memory"]:
        others = [*DTYPES, *STORAGE_DTYPES, "bfloat16", *FLOAT8]
    results = sw.fuse(lambda a: [sw.astype(a, other) for other in others])(upload(x, device))
    exact = x.astype(np.float64)
    for other, result in zip(others, results, strict=True):
        if other in INTEGERS:
            low, high = np.iinfo(other).min, np.iinfo(other).max
            expected = [int(min(max(value, low), high)) for value in np.nan_to_num(exact).tolist()]
            assert result.tolist() == expected, other
        elif other.startswith("complex"):
            assert_same(result, exact.astype(other))
        else:
            assert_same_numbers(result, exact.astype(other))


@pytest.mark.parametrize("name", FLOAT8)
def test_every_boundary_rounds_once(name, device):
    points = boundaries(name)
    ends = np.float32([0, 1e-45, 3.4e38, np.inf, np.nan])
    near = np.concatenate([np.nextafter(points, 0), points, np.nextafter(points, np.inf), ends])
    # ml_dtypes would round these to float32 first. They belong with float32's neighbours.
    wide = points.astype(np.float64)
    nearer = np.concatenate([np.nextafter(wide, 0), wide, np.nextafter(wide, np.inf), ends])
    near, nearer = np.concatenate([near, -near]), np.concatenate([nearer, -nearer])
    expected = rounded(near, name)
    for result in convert_all([near, nearer], [name, name], device):
        assert_same_bits(result, expected)
    assert_same_bits(sw.asarray(nearer.tolist(), name, device="local-task"), expected)


@pytest.mark.parametrize("source", ["float16", "bfloat16", "int16", "uint8", "bool"])
def test_every_narrow_number_rounds(source, device):
    bits = np.arange(2**16, dtype=np.uint16)
    x = bits.view(source) if "16" in source else bits.astype(source)
    results = sw.fuse(lambda a: [sw.astype(a, name) for name in FLOAT8])(upload(x, device))
    for name, result in zip(FLOAT8, results, strict=True):
        assert_same_numbers(result, rounded(x.astype(np.float32), name))


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64"])
def test_wide_integers_round_once(dtype, device):
    limits = np.iinfo(dtype)
    powers = [power for power in range(1, 63) if 3 << power <= limits.max]
    x = np.array([[(3 << power) - 1, 3 << power] for power in powers], dtype)
    result = sw.astype(upload(x, device), sw.float8_e8m0fnu)
    assert np.asarray(result).astype(float).tolist() == [[2 << p, 4 << p] for p in powers]
    x = np.array([limits.min, 0, 17, 19, 464, 465, limits.max], dtype)
    names = ["float8_e4m3fn", "float8_e8m0fnu"]
    for name, result in zip(names, convert_all([x, x], names, device), strict=True):
        assert_same_bits(result, rounded(x.astype(np.float32), name))


@pytest.mark.parametrize("name", FLOAT8)
def test_scalars(name, cpu):
    fill = sw.fuse(lambda x, value: sw.full_like(x, value))
    x = sw.empty(2, name, device=cpu)
    for value in (0.0, -0.3, 1.0625, 5, True, 1e6, np.nan):
        expected = rounded(np.full(2, value, np.float32), name)
        x[:] = value
        for result in (x, fill(x, value), sw.full(2, value, name, device=cpu)):
            assert_same_bits(result, expected)


def test_moves_keep_every_bit(device, rng):
    x = every("float8_e5m2").reshape(16, 16)
    array = scatter(rng, x, device).array
    rows = rng.permutation(16)
    for move in [
        lambda xp, a: xp.reshape(a.T, (-1,)),
        lambda xp, a: xp.concat([a, a[::-2]]),
        lambda xp, a: xp.stack([a, a.T]),
        lambda xp, a: xp.roll(xp.tile(a, (1, 2)), 3, axis=1),
        lambda xp, a: xp.repeat(a, 2, axis=0),
        lambda xp, a: a[rows],
        lambda xp, a: a[rows > 7],
    ]:
        assert_same_bits(move(sw, array), move(np, x))
    assert_same_bits(pickle.loads(pickle.dumps(array)), x)
    assert_same_bits(array[::-1].to_device("local-sync"), x[::-1])
    array[rows] = sw.copy(array.T)
    assert_same_bits(array[rows], x.T)


def test_choosing_and_creating(cpu_or_gpu):
    x = every("float8_e4m3fn").reshape(16, 16)
    array, mask = upload(x, cpu_or_gpu), np.eye(16, dtype=bool)
    assert_same_bits(sw.where(upload(mask, cpu_or_gpu), array, array.T), np.where(mask, x, x.T))
    assert_same_bits(sw.pad(array, 1), np.pad(x, 1))
    assert_same_bits(sw.tril(array), np.tril(x))
    assert_same_bits(sw.eye(16, dtype=array.dtype, device=cpu_or_gpu), mask.astype(x.dtype))
    assert_same_bits(sw.ones_like(array), np.ones_like(x))
    array[mask], x[mask] = 3, 3
    assert_same_bits(array, x)


def test_printing(device):
    x = sw.asarray([448, -0.3, np.nan], sw.float8_e4m3fn, device=device)
    assert repr(x).startswith(
        "Array([ 4.480e+02, -3.125e-01,        nan],\n      dtype=float8_e4m3fn"
    )
    assert (f"{x[0]}", float(x[1]), int(x[0]), bool(x[0])) == ("448.0", -0.3125, 448, True)


def test_arithmetic_is_refused():
    for compute in [
        lambda x: x + x,
        lambda x: x * 2,
        lambda x: x == x,
        lambda x: x @ x,
        lambda x: sw.sum(x),
        lambda x: sw.sort(x),
        lambda x: sw.unique_values(x),
        lambda x: sw.index_add(x, sw.asarray([0]), 1),
        lambda x: sw.fuse(lambda a: -a)(x),
        lambda x: sw.sum(sw.ones(2), dtype=x.dtype),
        lambda x: sw.add(1.0, 2.0, out=x),
        lambda x: sw.arange(3, dtype=x.dtype),
        lambda x: sw.concat([x, sw.ones(2)]),
        lambda x: sw.result_type(x, sw.float8_e5m2),
        lambda x: sw.kernel("def f(x):\n    x[0] = x[0] + x[1]")(x, grid=1),
    ]:
        with pytest.raises(TypeError, match="float8_e4m3fn.*astype"):
            compute(sw.ones(2, sw.float8_e4m3fn))


def test_a_kernel_converts(cpu):
    x = upload(every("float8_e4m3fn"), cpu)
    source = "def f(x):\n    i = sw.global_id(0)\n    x[i] = sw.float8_e4m3fn(sw.float32(x[i]) / 3)"
    sw.kernel(source)(x, grid=256)
    assert_same_numbers(x, rounded(every("float8_e4m3fn").astype(np.float32) / 3, "float8_e4m3fn"))


@pytest.mark.parametrize("name", FLOAT8)
def test_questions(name):
    dtype = getattr(sw, name)
    ours, theirs = sw.finfo(dtype), ml_dtypes.finfo(name)
    for field in ("bits", "eps", "max", "min", "smallest_normal"):
        assert getattr(ours, field) == float(getattr(theirs, field))
    assert sw.isdtype(dtype, dtype)
    assert not sw.isdtype(dtype, ("bool", "integral", "real floating", "numeric"))
    assert name not in sw.__array_namespace_info__().dtypes()
    assert sw.can_cast(dtype, dtype)
    assert not sw.can_cast(dtype, sw.float32)
