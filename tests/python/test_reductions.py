"""Reductions against NumPy in float64 or wider, over random axes and layouts."""

import itertools
import math

import numpy as np
import pytest

import stridewise as sw
from support import (
    DTYPES,
    FLOATS,
    STORAGE_DTYPES,
    assert_same,
    layouts,
    pick,
    random_shape,
    random_twin,
    random_values,
    scatter,
    upload,
)

REDUCTIONS = ["sum", "mean", "min", "max", "argmin", "argmax"]
# The error allowed in a float sum, in epsilons of the sum of the magnitudes. A running sum of a
# million float32 numbers is off by hundreds.
EPSILONS = 8


def arg_reference(name, x, axis, keepdims):
    """NumPy's argmin or argmax, extended to tuples of axes."""
    axes = range(x.ndim) if axis is None else sorted(int(a) % x.ndim for a in np.atleast_1d(axis))
    kept = [a for a in range(x.ndim) if a not in axes]
    rows = x.transpose(*kept, *axes).reshape(
        *(x.shape[a] for a in kept), math.prod(x.shape[a] for a in axes)
    )
    result = np.asarray(getattr(np, name)(rows, axis=-1))
    return np.expand_dims(result, tuple(axes)) if keepdims else result


def check(name, x, array, axis=None, keepdims=False):
    note = f"{name} {layouts(array)} axis={axis}"
    actual = np.asarray(getattr(sw, name)(array, axis=axis, keepdims=keepdims))
    if name.startswith("arg"):
        assert_same(actual, arg_reference(name, x, axis, keepdims), note)
        return

    def reference(values):
        return np.asarray(getattr(np, name)(values, axis=axis, keepdims=keepdims))

    expected = reference(x)
    if name in ("min", "max") or expected.dtype.kind not in "fc":
        assert_same(actual, expected, note, signed_zeros=False)
        return
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), note
    wider = np.float64 if expected.real.dtype == np.float32 else np.longdouble
    wide = x.astype(np.result_type(expected, wider))
    allowed = EPSILONS * np.finfo(expected.dtype).eps * reference(np.abs(wide))
    assert np.all(np.abs(actual - reference(wide)) <= allowed), note


def random_axis(rng, rank):
    if rank == 0 or rng.random() < 0.2:
        return None
    axes = [int(a) - rank * int(rng.integers(2)) for a in rng.permutation(rank)]
    return axes[0] if rng.random() < 0.5 else tuple(axes[: rng.integers(rank + 1)])


@pytest.mark.parametrize("name", REDUCTIONS)
def test_every_dtype_on_random_layouts(name, device, rng, rounds):
    for dtype, _ in itertools.product(DTYPES, rounds(2)):
        twin = random_twin(rng, random_shape(rng), dtype, device)
        host, array = twin.host, twin.array
        if rng.random() < 0.15:
            shape = (3, *host.shape)
            host, array = np.broadcast_to(host, shape), sw.broadcast_to(array, shape)
        check(name, host, array, random_axis(rng, host.ndim), bool(rng.integers(2)))


@pytest.mark.parametrize(("name", "dtype"), [("sum", "int32"), ("argmax", "float32")])
def test_lengths_around_vectors_workgroups_and_passes(name, dtype, device, rng):
    for length in [2**power + step for power in range(1, 19) for step in (-1, 0, 1)]:
        x = random_values(rng, (3, length), dtype)
        x[1, -1] = x[2, 0] = 2**30
        rows, columns = upload(x, device), upload(np.ascontiguousarray(x.T), device)
        check(name, x[1], rows[1])
        check(name, x, rows, 1)
        check(name, x.T, columns, 0)
        if length < 5000:  # Many results of few elements each.
            check(name, x, rows, 0)
            check(name, x.T, columns, 1)


@pytest.mark.parametrize("name", ["sum", "mean", "min", "argmax"])
def test_millions_of_elements(name, device, rng):
    x = rng.random(2047 * 2049, np.float32)
    array = upload(x, device)
    check(name, x, array)
    for shape, axis in [((2047, 2049), 0), ((2047, 2049), 1), ((-1, 3), 0), ((23, 89, -1), (0, 2))]:
        check(name, x.reshape(shape), sw.reshape(array, shape), axis)


def test_a_float32_sum_counts_past_2_to_the_24(device):
    ones = sw.broadcast_to(sw.ones((), sw.float32, device=device), (2**25, 2))
    assert sw.sum(ones, axis=0).tolist() == [2**25, 2**25]


def test_sums_repeat_exactly(device, rng):
    array = upload(random_values(rng, 1_000_003, "float32"), device)
    assert len({sw.sum(array).item() for _ in range(10)}) == 1


def test_ties_go_to_the_first(device):
    x = np.zeros((2, 300_001), np.float32)
    x[0, [70_000, 70_001, 299_999]] = 1
    array = upload(x, device)
    assert sw.argmax(array, axis=1).tolist() == [70_000, 0]
    assert sw.argmax(array[:, ::-1], axis=1).tolist() == [1, 0]
    assert sw.argmax(array.T).item() == 140_000


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", REDUCTIONS)
def test_nan_and_infinity(name, dtype, device):
    x = np.ones((6, 5000), dtype)
    x[0, [1234, 4000]] = np.nan
    x[1, -1] = np.nan
    x[2, 77] = np.inf
    x[3, [5, 4500]] = [np.inf, -np.inf]
    x[4], x[5] = -np.inf, np.inf
    with np.errstate(invalid="ignore"):
        expected = getattr(np, name)(x, axis=1)
    assert_same(getattr(sw, name)(upload(x, device), axis=1), expected)


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint64"])
def test_extreme_integers(dtype, device):
    limits = np.iinfo(dtype)
    x = np.array([[limits.min] * 3, [limits.max] * 3], dtype)
    for name in ("sum", "min", "argmax"):
        check(name, x, upload(x, device), 1)


def test_sum_in_a_given_dtype(device):
    x = np.full(1000, 101, np.int8)
    for dtype in ("int8", "int32", "float32"):
        assert_same(sw.sum(upload(x, device), dtype=dtype), np.sum(x, dtype=dtype))


def test_a_sum_of_nothing_is_zero_in_recycled_memory(device):
    nothing = sw.empty((0, 4), sw.float32, device=device)
    sw.full(4, 7.0, sw.float32, device=device)
    assert_same(sw.sum(nothing, axis=0), np.zeros(4, np.float32))
    assert_same(sw.mean(nothing, axis=0), np.full(4, np.nan, np.float32))
    assert sw.sum(nothing).item() == 0


@pytest.mark.parametrize("name", ["min", "max", "argmin", "argmax"])
def test_nothing_has_no_extreme(name, device):
    nothing = sw.empty((0, 4), sw.float32, device=device)
    assert getattr(sw, name)(nothing, axis=1).shape == (0,)
    with pytest.raises(ValueError, match=name):
        getattr(sw, name)(nothing, axis=0)


def test_rank_32(device, rng):
    shape = tuple(rng.permutation([2] * 9 + [3] + [1] * 22).tolist())
    twin = random_twin(rng, shape, "int32", device)
    for name in ("sum", "argmin"):
        check(name, twin.host, twin.array, tuple(range(0, 32, 2)), keepdims=True)


def test_argmax_past_2_to_the_31():
    rows = sw.asarray([[0]] * 2048 + [[1]], sw.uint8, device="local-task")
    assert sw.argmax(sw.broadcast_to(rows, (2049, 2**20 + 1))).item() == 2**31 + 2048


def test_a_count_that_would_overflow_is_refused(device):
    endless = sw.broadcast_to(sw.asarray(True, device=device), 2**63 - 1)
    with pytest.raises(NotImplementedError, match="exceeds the limit"):
        sw.sum(endless)


@pytest.mark.parametrize("count", [2**22 - 1, 2**22, 5_000_003])
def test_a_long_run_counts_each_element_once(device, rng, count):
    x = rng.integers(-(2**40), 2**40, count)
    array = upload(x, device)
    assert_same(sw.sum(array), x.sum())
    assert_same(sw.max(array[::-1]), x.max())


@pytest.mark.parametrize("name", ["all", "any", "count_nonzero"])
def test_truth_and_counts(name, cpu, rng):
    for _ in range(24):
        shape = random_shape(rng)
        values = random_values(rng, shape, pick(rng, [*DTYPES, *STORAGE_DTYPES]))
        twin = scatter(rng, np.asarray(values * (rng.random(shape) < pick(rng, [0.02, 2]))), cpu)
        check(name, twin.host, twin.array, random_axis(rng, len(shape)), bool(rng.integers(2)))
    x = np.zeros((4, 70_001), np.complex64)
    x[0], x[1, -1], x[2, :-1], x[3] = np.nan, 1j, 256, -0.0
    check(name, x, upload(x, cpu), 1)
    check(name, x[:0], upload(x[:0], cpu), 0)


@pytest.mark.parametrize("name", ["sum", "mean"])
def test_complex_sums(name, cpu, rng):
    for dtype, _ in itertools.product(["complex64", "complex128"], range(6)):
        twin = random_twin(rng, random_shape(rng), dtype, cpu)
        check(name, twin.host, twin.array, random_axis(rng, twin.host.ndim))
    x = random_values(rng, 300_001, "complex64") + (3 - 1j)
    check(name, x, upload(x, cpu))


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float16", "float32", "complex64"])
def test_products_of_factors_that_multiply_exactly(dtype, cpu, rng):
    factors = {"i": [1, -1, 3], "u": [1, 3, 7], "f": [1, -1], "c": [1, -1, 1j, -1j]}
    cases = [((), None), ((0, 3), 0), ((70_001,), 0)]
    cases += [(shape := random_shape(rng), random_axis(rng, len(shape))) for _ in range(6)]
    for shape, axis in cases:
        x = np.array(rng.choice(factors[np.dtype(dtype).kind], shape), dtype)
        x.flat[-1:] *= 2
        array = scatter(rng, x, cpu).array
        assert_same(sw.prod(array, axis=axis), np.prod(x, axis), layouts(array))


def test_counts_and_products_on_every_device(device, rng):
    z = np.array(rng.choice([1, -1, 1j, -1j], (2, 70_001)), np.complex64)
    z[1, -1] = 0
    for name in ("all", "count_nonzero", "mean"):
        check(name, z, upload(z, device), 1)
    for x in (z[0], np.int32(z[0].real + z[0].imag) * 3):
        assert_same(sw.prod(upload(x, device)), np.prod(x))


def test_a_complex_product_of_every_short_length(cpu, rng):
    x = random_values(rng, (2, 70), "complex128")
    for length in range(71):
        actual = sw.prod(upload(x[:, :length], cpu), axis=1)
        np.testing.assert_allclose(actual, np.prod(x[:, :length], 1), 1e-14, strict=True)


def test_a_half_product_is_kept_in_float32(cpu):
    assert sw.prod(upload(np.float16([2**15, 2**-14] * 4), cpu)).item() == 16


def test_a_mean_of_integers_does_not_overflow(cpu):
    assert sw.mean(sw.full(4096, 2**62, device=cpu)).item() == 2**62


@pytest.mark.parametrize("name", ["min", "max", "argmin", "argmax"])
def test_complex_numbers_have_no_extreme(name):
    with pytest.raises(TypeError, match="no order"):
        getattr(sw, name)(sw.ones(3, sw.complex64))


def test_a_sum_keeps_its_imaginary_part():
    with pytest.raises(TypeError, match="cannot become float32"):
        sw.sum(sw.ones(3, sw.complex64), dtype=sw.float32)


def test_a_product_overflows_only_where_multiplying_in_turn_does(device):
    assert sw.prod(sw.arange(1000.0, dtype=sw.float32, device=device)).item() == 0
    factors = np.tile(np.float32([2, 0.5]), 5000)
    assert sw.prod(upload(factors, device)).item() == 1


def test_a_wider_destination_gets_the_unrounded_total(cpu):
    x = sw.full(3, 60000, sw.float16, device=cpu)
    assert sw.sum(x, out=sw.zeros((), sw.float32, device=cpu)).item() == 180000
    assert sw.cumulative_sum(x, out=sw.zeros(3, sw.float32, device=cpu)).tolist()[2] == 180000
