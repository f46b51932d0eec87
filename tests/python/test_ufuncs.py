"""What the differential test cannot show of ufuncs: their identity, extreme values and limits."""

import copy
import inspect
import math
import pickle

import numpy as np
import pytest

import stridewise as sw
from support import FLOATS, INTEGERS, assert_same, random_values, upload


@pytest.mark.parametrize("function", [sw.add, sw.arcsin, sw.fmax])
def test_a_ufunc_is_pickled_by_name(function):
    assert pickle.loads(pickle.dumps(function)) is copy.deepcopy(function) is function
    assert b"_names" not in pickle.dumps(function)


def test_a_method_shows_numpys_parameters():
    parameters = inspect.signature(sw.ones(1).sum).parameters
    assert list(parameters) == ["axis", "dtype", "out", "keepdims", "initial", "where"]


def test_a_trace_of_ufuncs_is_kept():
    functions = {"scan": sw.maximum.accumulate, "each": sw.exp2}
    fused = sw.fuse(lambda x: sw.add(functions["scan"](x), functions["each"](x)))
    for _ in range(2):
        assert fused(sw.asarray([2.0, 1.0])).tolist() == [6, 4]
    assert fused.cache_info() == (1, 1, None)
    functions["each"] = sw.negative
    assert fused(sw.asarray([2.0, 1.0])).tolist() == [0, 1]


def test_a_kernel_takes_ufuncs_by_any_name():
    root = sw.cbrt

    @sw.kernel
    def mix(x):
        x[0] = root(sw.fabs(x[0])) + sw.power(x[1], 2) + np.arctan(0.0) + math.gcd(12, int(x[1]))
        x[1] = math.ldexp(3, int(x[1])) + sw.ldexp(sw.float32(x[1]), sw.global_id(0) - 1)

    x = sw.asarray([-27.0, 8.0])
    mix(x, grid=1)
    assert x.tolist() == [3 + 64 + 4, 3 * 256 + 4]

    def waves(x):
        x[0] = sw.sinc(x[0])

    with pytest.raises(ValueError, match="sinc.*not available in a kernel"):
        sw.kernel(waves)(x, grid=1)


def test_compositions_take_named_sizes():
    def summary(x):
        kept = sw.mean(sw.fmod(x, 3), 0, where=x > 0)
        return kept + sw.max(x, 0, initial=5) + sw.dot(sw.cumsum(x[:, 0]), x) + sw.ptp(x)

    program = sw.export(summary, sw.Spec(("rows", 2), sw.float64))
    for rows in (2, 5):
        x = sw.reshape(sw.arange(2.0 * rows), (rows, 2))
        assert_same(program(x), summary(x))


@pytest.mark.drivers("local-task")
@pytest.mark.parametrize("dtype", ["float16", *FLOATS])
def test_exponents_are_exact_over_the_whole_range(dtype, device, rng):
    info = np.finfo(dtype)
    powers = np.ldexp(np.ones(1, dtype), np.arange(info.minexp - info.nmant, info.maxexp))
    anything = np.frombuffer(rng.bytes(4000 * info.dtype.itemsize), dtype)
    edges = np.array([0, -0.0, np.inf, info.max], dtype)
    x = np.concatenate([powers, np.nextafter(powers, 0), anything[~np.isnan(anything)], edges])
    for ours, theirs in zip(sw.frexp(upload(x, device)), np.frexp(x), strict=True):
        assert_same(ours, theirs)
    n = rng.integers(-3 * info.maxexp, 3 * info.maxexp, len(x))
    n[:2] = 2**62, -(2**62)
    with np.errstate(over="ignore"):
        assert_same(sw.ldexp(upload(x, device), upload(n, device)), np.ldexp(x, n))
    whole = np.log2(powers)
    assert_same(sw.exp2(upload(whole.round(), device)), powers)


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_roots_of_cubes_are_whole(dtype):
    roots = np.arange(-255 if dtype == "float32" else -200_000, 0, dtype=dtype)
    assert_same(sw.cbrt(sw.asarray(roots * roots * roots)), roots)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_functions_over_the_whole_range(dtype, rng):
    limits = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 0], dtype)
    x, y = (np.append(random_values(rng, 500, dtype), np.roll(limits, k)) for k in range(2))
    for name in ("gcd", "fmod", "lcm"):
        with np.errstate(all="ignore"):
            assert_same(getattr(sw, name)(sw.asarray(x), sw.asarray(y)), getattr(np, name)(x, y))
    assert_same(sw.bitwise_count(sw.asarray(x)), np.bitwise_count(x))


def test_rounding_loses_nothing_at_the_ends_of_the_range():
    assert sw.round(sw.asarray([1e308, 0.5]), 400).tolist() == [1e308, 0.5]
    assert sw.round(sw.asarray([1e308, -math.inf]), -400).tolist() == [0, -math.inf]
    assert sw.round(sw.asarray([2**62 + 1, 25, -35]), -1).tolist() == [
        round(2**62 + 1, -1),
        20,
        -40,
    ]


@pytest.mark.parametrize("name", ["add", "maximum", "bitwise_xor"])
def test_long_totals_and_many_repeats(name, rng):
    ours, theirs = getattr(sw, name), getattr(np, name)
    x = rng.integers(-99, 99, 1001)
    assert_same(ours.reduce(sw.asarray(x)), theirs.reduce(x))
    assert_same(ours.accumulate(sw.asarray(x)), theirs.accumulate(x))
    starts = rng.integers(0, len(x), 200)
    assert_same(ours.reduceat(sw.asarray(x), starts), theirs.reduceat(x, starts))
    expected, index = rng.integers(9, size=(3, 4)), tuple(rng.integers(-3, 3, (2, len(x))))
    actual = sw.asarray(expected, copy=True)
    ours.at(actual.T, index, x)
    theirs.at(expected.T, index, x)
    assert_same(actual, expected)


def test_a_serial_total_has_a_limit():
    with pytest.raises(NotImplementedError, match="subtract.reduce.*10000.*10001"):
        sw.subtract.reduce(sw.ones(10_001))


def test_arrays_write_their_bytes_text_and_pickle(tmp_path):
    host = np.arange(6.0).reshape(2, 3).T / 4
    for options in ({}, {"sep": ", "}, {"sep": " ", "format": "%.1f"}):
        host.tofile(tmp_path / "theirs", **options)
        sw.asarray(host).tofile(tmp_path / "ours", **options)
        assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()
    with open(tmp_path / "pickle", "wb") as file:
        sw.asarray(host).dump(file)
    assert_same(pickle.loads((tmp_path / "pickle").read_bytes()), host)
