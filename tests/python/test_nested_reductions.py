"""Inner loops, tuples of reductions, and the CPU's ways through short rows and searches."""

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, random_values, scatter, upload


def run(function, device, *arrays):
    """Checks the fused function against NumPy's, and returns its number of kernels."""
    fused = sw.fuse(lambda *xs: function(sw, *xs))
    ours = [upload(x, device) for x in arrays]
    actual, expected = fused(*ours), function(np, *arrays)
    if not isinstance(expected, tuple):
        actual, expected = (actual,), (expected,)
    for one, other in zip(actual, expected, strict=True):
        assert_same(one, np.asarray(other))
    return len(sw.explain(fused, *ours))


def whole_numbers(rng, shape, dtype="float32"):
    """Their sums are exact in any order, and ties are many."""
    return rng.integers(4, size=shape).astype(dtype)


def distances(xp, points, centres):
    difference = points[:, None, :] - centres[None, :, :]
    return xp.sum(difference * difference, axis=2)


def nearest(xp, points, centres):
    return xp.argmin(distances(xp, points, centres), axis=1)


@pytest.mark.parametrize("size", [2, 5, 13, 96, 203, 1024])
def test_the_distances_of_a_search_are_not_stored(cpu, rng, size):
    arrays = [whole_numbers(rng, (n, size)) for n in (301, 11)]
    assert run(nearest, cpu, *arrays) == 1


def test_an_inner_loop_on_every_device(device, rng):
    def closest(xp, points, centres):
        return xp.min(distances(xp, points, centres), axis=1) + 1

    assert run(closest, device, *(whole_numbers(rng, (n, 9)) for n in (4100, 17))) == 1
    x = whole_numbers(rng, 70_000)
    assert run(lambda xp, x: xp.sum(windows(xp, x, 131), axis=1) + 1, device, x) == 1


def test_inner_loops_over_any_layout(cpu, rng):
    fused = sw.fuse(lambda *xs: nearest(sw, *xs))
    for _ in range(12):
        size = rng.choice([1, 3, 4, 9, 40, 1025])
        arrays = [whole_numbers(rng, (rng.choice([1, 7, 70, 300]), size)) for _ in range(2)]
        assert_same(fused(*(scatter(rng, x, cpu).array for x in arrays)), nearest(np, *arrays))


def test_a_matrix_of_distances_packs_its_strided_operand(cpu_or_gpu, rng):
    def scores(xp, a, b):
        return -distances(xp, a[::-1], b[3:, ::2])

    arrays = whole_numbers(rng, (600, 13)), whole_numbers(rng, (603, 26))
    run(scores, cpu_or_gpu, *arrays)
    kernels = sw.explain(
        sw.fuse(lambda *xs: scores(sw, *xs)), *(upload(x, cpu_or_gpu) for x in arrays)
    )
    assert [kernel["name"] for kernel in kernels[:-1]] == ["packing"]


def test_inner_loops_nest_and_form_tuples(cpu_or_gpu, rng):
    def blocks(xp, x):
        return xp.sum(xp.max(x, axis=2) - xp.min(x, axis=2), axis=1) * 2

    assert run(blocks, cpu_or_gpu, whole_numbers(rng, (500, 2, 3))) == 1


@pytest.mark.parametrize("dtype", ["uint8", "int8", "float16", "int64", "complex64"])
def test_an_inner_sum_of_each_kind_of_dtype(cpu_or_gpu, rng, dtype):
    x = random_values(rng, (300, 7), dtype) if "int" in dtype else whole_numbers(rng, (9, 7), dtype)
    assert run(lambda xp, x: xp.sum(x, axis=1) * 2, cpu_or_gpu, x) == 1


def windows(xp, x, shape):
    return xp.lib.stride_tricks.sliding_window_view(x, shape)


@pytest.mark.parametrize("shape", [(3, 3), (2, 21), (9, 5)])
def test_window_sums_of_a_padded_array(cpu, rng, shape):
    def blurred(xp, x):
        return xp.sum(windows(xp, xp.pad(x, 4), shape), axis=(2, 3)) * 2

    run(blurred, cpu, whole_numbers(rng, (150, 260)))


def test_a_window_is_read_before_it_is_overwritten(cpu_or_gpu, rng):
    def smooth(xp, x):
        x[:-39] = xp.sum(windows(xp, x, 40), axis=1) + 1

    x = whole_numbers(rng, 9000)
    ours = sw.asarray(x, device=cpu_or_gpu, copy=True)
    sw.fuse(lambda x: smooth(sw, x))(ours)
    smooth(np, x)
    assert_same(ours, x)


def test_a_long_inner_sum_is_accurate(cpu):
    x = np.full(3000, 0.1, np.float32)
    fused = sw.fuse(lambda x: -sw.mean(windows(sw, x, 1000), axis=1))
    assert len(sw.explain(fused, upload(x, cpu))) == 1
    np.testing.assert_allclose(np.asarray(fused(upload(x, cpu))), -x[0], rtol=2e-6)


def test_inner_loops_within_rows(cpu_or_gpu, rng):
    def shifted(xp, x, w):
        scores = xp.sum(x[:, None, :] * w.T, axis=2)
        return w[0] - xp.max(scores, axis=1, keepdims=True)

    assert run(shifted, cpu_or_gpu, whole_numbers(rng, (40, 6)), whole_numbers(rng, (6, 90))) == 1


def test_the_pairs_of_an_n_body_sum_are_not_stored(cpu_or_gpu, rng):
    def forces(xp, places, masses):
        apart = places[None, :, :] - places[:, None, :]
        pull = masses * (xp.sum(apart * apart, axis=2) + 0.5) ** -1.5
        return xp.sum(apart * pull[:, :, None], axis=1)

    arrays = rng.normal(size=(100, 3)), rng.uniform(size=100)
    ours = [upload(x, cpu_or_gpu) for x in arrays]
    fused = sw.fuse(lambda *xs: forces(sw, *xs))
    np.testing.assert_allclose(np.asarray(fused(*ours)), forces(np, *arrays), atol=1e-12)
    assert {kernel["name"] for kernel in sw.explain(fused, *ours)[1:]} <= {"partial results"}


def statistics(axis):
    def function(xp, x, y):
        spread = xp.max(x, axis=axis) - xp.min(x, axis=axis)
        moments = xp.sum(x * y, axis=axis) - xp.sum(x, axis=axis) * xp.sum(y, axis=axis)
        return spread, moments, xp.argmax(x + y, axis=axis)

    return function


@pytest.mark.parametrize(("shape", "axis"), [((70_001,), 0), ((5000, 7), 0), ((30, 300), 1)])
def test_reductions_over_one_domain_take_one_pass(cpu_or_gpu, rng, shape, axis):
    x, y = (rng.integers(-999, 999, shape) for _ in range(2))
    alone = run(lambda xp, x: xp.sum(x, axis=axis), cpu_or_gpu, x)
    assert run(statistics(axis), cpu_or_gpu, x, y) == alone


def test_a_tuple_on_every_device(device, rng):
    run(statistics(0), device, *(random_values(rng, (9000, 3), "int32") for _ in range(2)))


def test_arrays_in_different_orders_take_a_pass_each(cpu, rng):
    def sums(xp, x):
        return xp.sum(x, axis=1), xp.sum(x.T, axis=1)

    assert run(sums, cpu, whole_numbers(rng, (30, 30))) == 2


def test_an_epilogue_may_overwrite_what_was_reduced(cpu_or_gpu, rng):
    def update(xp, x):
        x[0, ::-1] = xp.max(x, axis=0) - xp.min(x, axis=0)

    x = random_values(rng, (20, 3000), "int32")
    ours = sw.asarray(x, device=cpu_or_gpu, copy=True)
    sw.fuse(lambda x: update(sw, x))(ours)
    update(np, x)
    assert_same(ours, x)


@pytest.mark.parametrize("columns", [2, 3, 37, 300, 512, 513])
@pytest.mark.parametrize("name", ["sum", "min", "argmax"])
def test_few_columns(cpu, rng, name, columns):
    x = random_values(rng, (2, 150_011 // columns, columns), "int16")
    for axis in [1] if name == "argmax" else [1, (0, 1)]:
        assert_same(getattr(sw, name)(upload(x, cpu), axis=axis), getattr(np, name)(x, axis=axis))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_extremes_of_many_short_rows_mind_special_values(cpu, rng, dtype):
    specials = np.array([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-7, -1], dtype)
    for length in [5, 20, 50, 300]:
        # Each row draws from two of them, so many rows have ties and many have no NaN.
        x = rng.choice(specials, (2000, 2))[:, (rng.random(length) < 0.1).astype(int)].copy()
        for name in ["min", "max", "argmin", "argmax"]:
            actual = np.asarray(getattr(sw, name)(upload(x, cpu), axis=1))
            np.testing.assert_array_equal(actual, getattr(np, name)(x, axis=1))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16", "uint16"])
def test_narrow_accumulators_do_not_overflow(cpu, dtype):
    extremes = [True] if dtype == "bool" else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    for shape, axis in [
        ((128, 70), 0),
        ((2, 8192), 1),
        ((2, 32768), 1),
        ((70, 128 * 2048), 1),
        ((200_000, 3), 0),
    ]:
        for value in extremes:
            x = np.full(shape[1], value, dtype)
            ours = sw.broadcast_to(upload(x, cpu), shape)
            expected = np.full(shape[1 - axis], int(value) * shape[axis])
            np.testing.assert_array_equal(np.asarray(sw.sum(ours, axis=axis)), expected)


@pytest.mark.parametrize("length", [5000, 40_000, 2_000_003])
def test_a_search_finds_its_first_hit_anywhere(cpu, rng, length):
    x = np.zeros((2, length), bool)
    for first in [None, 0, 4095, 4096, *rng.integers(length, size=4), length - 1]:
        x[0] = False
        if first is not None:
            x[0, first] = x[0, first + 1 :: 9000] = True
        ours, opposite = upload(x, cpu), upload(~x, cpu)
        assert_same(sw.any(ours, axis=1), x.any(axis=1))
        assert_same(sw.all(opposite), np.asarray((~x).all()))
        assert_same(sw.argmax(ours, axis=1), x.argmax(axis=1))
        assert_same(sw.argmin(opposite[0]), np.asarray((~x[0]).argmin()))


def test_a_search_stops_at_a_hit(cpu):
    """Reading all these elements would take minutes."""
    x = sw.broadcast_to(sw.ones(1, sw.float32, device=cpu), (1 << 37,))
    assert sw.fuse(lambda x: sw.any(sw.sin(x * sw.arange(x.size, device=cpu)) > 0.5))(x)
