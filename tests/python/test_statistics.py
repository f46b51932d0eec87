"""Variances and differences against NumPy in wider types, and the accuracy of long reductions."""

import itertools

import numpy as np
import pytest

import stridewise as sw
from support import (
    DTYPES,
    STORAGE_DTYPES,
    assert_same,
    layouts,
    pick,
    random_shape,
    random_twin,
    run_python,
    upload,
)

NAMES = [*DTYPES, *STORAGE_DTYPES]


def assert_close(actual, exact, dtype, epsilons, note=""):
    actual = np.asarray(actual)
    assert (actual.dtype, actual.shape) == (dtype, np.shape(exact)), note
    limits = np.finfo(dtype)
    with np.errstate(over="ignore"):
        exact = np.where(np.isinf(np.asarray(exact, dtype)), np.inf, exact)
    tolerance = epsilons * float(limits.eps)
    np.testing.assert_allclose(actual, exact, tolerance, limits.smallest_subnormal, err_msg=note)


def check_spread(name, twin, rng):
    rank = twin.host.ndim
    axis = pick(rng, [None, tuple(rng.permutation(rank)[: rng.integers(rank + 1)].tolist())])
    options = {"axis": axis, "correction": pick(rng, [0, 0.5]), "keepdims": bool(rng.integers(2))}
    kind = twin.host.dtype.kind
    dtype = twin.host.real.dtype if kind in "fc" else np.dtype(np.float64)
    values = twin.host if kind == "c" else twin.host.astype(dtype)
    exact = getattr(np, name)(values.astype(np.result_type(values, np.longdouble)), **options)
    actual = getattr(sw, name)(twin.array, **options)
    epsilons = 0.501 if dtype == np.float16 else 8
    assert_close(actual, exact, dtype, epsilons, f"{layouts(twin.array)} {options}")


def test_var_and_std_of_every_dtype(cpu, rng):
    for name, dtype, _ in itertools.product(["var", "std"], NAMES, range(6)):
        check_spread(name, random_twin(rng, random_shape(rng), dtype, cpu), rng)


def test_std_of_half_floats_on_every_device(device, rng):
    check_spread("std", random_twin(rng, (33, 70), "float16", device), rng)


def test_a_large_mean_costs_no_accuracy(device, rng):
    x = (1e7 + 3 * rng.normal(size=(1001, 300))).astype(np.float32)
    array = upload(x, device)
    for axis in (None, 0):
        exact = np.var(x.astype(np.float64), axis, ddof=1)
        assert_close(sw.var(array, axis=axis, correction=1), exact, np.float32, 16)
    assert sw.var(sw.full(x.shape, 1234.567, sw.float32, device=device)).item() == 0


def test_half_variances_are_computed_in_float32(cpu):
    x = np.tile(np.float16([60000, -60000]), 5000)
    assert sw.std(upload(x, cpu)).item() == 60000
    steps = sw.astype(upload(np.tile([256.0, 258.0], 5000), cpu), sw.bfloat16)
    assert (sw.var(steps).dtype, sw.var(steps).item()) == (sw.bfloat16, 1)


def test_special_variances(device):
    x = np.float32([[1, np.nan, 2], [1, np.inf, 2], [3e30, -1e30, 0.7e30], [1, 2, 3]])
    array = upload(x, device)
    assert_same(sw.var(array, axis=1, correction=1), np.float32([np.nan, np.nan, np.inf, 1]))
    assert_same(sw.var(array, axis=1, correction=3), np.full(4, np.nan, np.float32))
    assert_same(sw.std(array[:0], axis=0), np.full(3, np.nan, np.float32))
    assert sw.std(array[:0], axis=1).shape == (0,)


def test_standardising_gives_the_same_bits_when_fused(cpu, rng):
    def standardise(x):
        return (x - sw.mean(x, axis=1, keepdims=True)) / sw.std(x, axis=1, keepdims=True)

    array = upload(rng.normal(5, 2, (40, 300)).astype(np.float32), cpu)
    assert_same(sw.fuse(standardise)(array), standardise(array))


def test_tens_of_millions_of_elements_along_every_axis(cpu, rng):
    x = rng.random(24_000_000, np.float32) + np.float32(100)
    array, wide = sw.asarray(x, device=cpu), x.astype(np.float64)
    for shape, axis in [((-1,), 0), ((-1, 2), 0), ((2, -1), 1), ((3000, 2, -1), (0, 2))]:
        view, values = sw.reshape(array, shape), wide.reshape(shape)
        # NumPy is far quicker along rows.
        rows = values.reshape(1, -1) if len(shape) == 1 else np.moveaxis(values, shape.index(2), 0)
        for name in ("sum", "mean", "var"):
            actual = getattr(sw, name)(view, axis=axis)
            exact = np.reshape([getattr(np, name)(row) for row in rows], actual.shape)
            assert_close(actual, exact, np.float32, 4, f"{name} {shape}")


@pytest.mark.parametrize("length", [200, 2048, 4000, 32768])
def test_sums_of_rows_of_equal_numbers(cpu, rng, length):
    numbers = rng.uniform(0.1, 1, (100, 1)).astype(np.float32)
    rows = sw.asarray(np.repeat(numbers, length, axis=1), device=cpu)
    assert_close(sw.sum(rows, axis=1), numbers[:, 0].astype(np.float64) * length, np.float32, 4)


def test_the_same_bits_for_any_number_of_threads():
    source = """
        import stridewise as sw

        x = sw.random_normal(6_000_000, seed=1, dtype=sw.float32, device="local-task")
        for shape, axis in [((-1,), 0), ((-1, 3), 0), ((3, -1), 1), ((-1, 2000), 0)] * 2:
            for op in (sw.sum, sw.mean, sw.var):
                print(op(sw.reshape(x, shape), axis=axis).tolist())
    """
    outputs = {run_python(source, STRIDEWISE_NUM_THREADS=count) for count in ("1", "2", "7")}
    assert len(outputs) == 1
    lines = outputs.pop().splitlines()
    assert lines[:12] == lines[12:]


def test_diff(cpu, rng):
    for _ in range(36):
        shape = random_shape(rng, min_rank=1)
        twin = random_twin(rng, shape, pick(rng, NAMES), cpu)
        options = {"axis": int(rng.integers(-len(shape), len(shape))), "n": int(rng.integers(1, 4))}
        extra = random_twin(rng, shape, twin.host.dtype, cpu)
        end = pick(rng, [None, None, "prepend", "append"])
        actual = sw.diff(twin.array, **options, **({end: extra.array} if end else {}))
        assert_same(actual, np.diff(twin.host, **options, **({end: extra.host} if end else {})))


def test_diff_at_the_limits(cpu):
    x = np.arange(12).reshape(3, 4) ** 3
    array = upload(x, cpu)
    for options in [{"n": 0}, {"n": 4}, {"n": 9, "axis": 0}, {"prepend": 0, "append": 0.5}]:
        assert_same(sw.diff(array, **options), np.diff(x, **options))
    assert sw.diff(array, n=2**62).shape == (3, 0)
    with pytest.raises(ValueError, match="negative"):
        sw.diff(array, n=-1)
    with pytest.raises(ValueError, match="differ other than"):
        sw.diff(array, append=array.T)
