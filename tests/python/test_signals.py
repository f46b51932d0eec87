"""interp, convolve and gradient. differential/signals.py has NumPy's signatures."""

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, pick, scatter, upload

MODES = ["full", "same", "valid"]


def test_interp_is_exact_at_the_knots_and_follows_numpy_beside_infinities(cpu_or_gpu, rng):
    knots = np.concatenate([[-np.inf], np.sort(rng.normal(size=300)), [np.inf]])
    values = rng.choice([np.inf, -np.inf, np.nan, 0.1, 1e300, -7.0], knots.size)
    x = np.concatenate([knots, rng.normal(size=2000), [np.nan]])
    actual = np.asarray(sw.interp(*(upload(each, cpu_or_gpu) for each in (x, knots, values))))
    assert_same(actual[: knots.size], values)
    np.testing.assert_allclose(actual, np.interp(x, knots, values), rtol=1e-12, strict=True)


def test_random_convolutions(cpu_or_gpu, rng, scale):
    for _ in range(scale * (100 if cpu_or_gpu.name.startswith("local-") else 8)):
        dtype = pick(rng, ["bool", "int16", "int64", "float32", "float64", "complex64"])
        a, v = (
            scatter(
                rng,
                rng.integers(-3, 4, pick(rng, [1, 2, 63, 130, 517, 2100])).astype(dtype),
                cpu_or_gpu,
            )
            for _ in range(2)
        )
        name, mode = pick(rng, ["convolve", "correlate"]), pick(rng, MODES)
        expected = getattr(np, name)(a.host, v.host, mode)
        note = f"{name} of {a.host.size} and {v.host.size}, {mode}"
        assert_same(getattr(sw, name)(a.array, v.array, mode), expected, note, signed_zeros=False)


def test_an_infinite_tap_reaches_only_where_it_overlaps(device):
    a, v = np.ones(300, "float32"), np.ones(200, "float32")
    v[[0, -1]] = np.inf, np.nan
    assert_same(sw.convolve(upload(a, device), upload(v, device)), np.convolve(a, v))
    assert_same(sw.convolve(upload(a, device), upload(v[:-1], device)), np.convolve(a, v[:-1]))


@pytest.mark.parametrize(("n", "m"), [(70_200, 70_000), (70_005, 70_000)])
def test_a_long_kernel_is_summed_accurately(cpu_or_gpu, n, m):
    a, v = (sw.full(count, 0.1, sw.float32, device=cpu_or_gpu) for count in (n, m))
    exact = np.full(n - m + 1, float(np.float32(0.1)) ** 2 * m)
    np.testing.assert_allclose(np.asarray(sw.correlate(a, v)), exact, rtol=1e-5)


@pytest.mark.drivers("local-task")
def test_a_kernel_that_takes_several_launches(device):
    n, ones = 20_000, sw.ones(20_000, sw.float32, device=device)
    assert_same(sw.convolve(ones, ones), n - np.abs(np.arange(1 - n, n, dtype="float32")))


def test_gradient_of_order_two_is_exact_for_a_parabola(cpu_or_gpu, rng):
    t = np.cumsum(rng.integers(1, 5, 200)) / 8
    actual = sw.gradient(upload(3 * t * t - t, cpu_or_gpu), upload(t, cpu_or_gpu), edge_order=2)
    np.testing.assert_allclose(np.asarray(actual), 6 * t - 1, rtol=1e-11)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: sw.interp(x, x[:0], x[:0]), ValueError, "cannot be empty"),
        (lambda x: sw.interp(x, x, x, left=x), ValueError, "left must be one number"),
        (lambda x: sw.interp(x, x, x, right=1j), TypeError, "complex"),
        (lambda x: sw.convolve(x, x[:0]), ValueError, "v must be a vector that is not empty"),
        (lambda x: sw.convolve(*[sw.broadcast_to(x[:1], 2**40)] * 2), ValueError, "4294967296 el"),
        (lambda x: sw.correlate(x, x, "wrap"), ValueError, "not 'wrap'"),
        (lambda x: sw.gradient(x, x[1:]), ValueError, "coordinates of an axis of length 4"),
        (lambda x: sw.gradient(x[:1]), ValueError, "at least 2 elements"),
        (lambda x: sw.gradient(x, 1, 2), TypeError, "a spacing for each of 1 axes"),
    ],
)
def test_errors(call, error, words):
    with pytest.raises(error, match=words):
        call(sw.arange(4, device="local-sync"))


@pytest.mark.drivers("local-task")
def test_one_program_serves_all_lengths(device, rng):
    def signals(xp, x, v, step):
        t = xp.cumsum(v)
        image = xp.gradient(x[:, None] * v, step, t)
        return xp.convolve(x, v, "same"), xp.interp(x, t, v, step), *image, xp.trapezoid(v, t)

    specs = sw.Spec(("n",), sw.float64), sw.Spec(("m",), sw.float64), float
    program = sw.export(lambda x, v, step: signals(sw, x, v, step), *specs, device=device)
    for n, m in (2, 9), (301, 4):
        x, v = rng.random(n), rng.random(m) + 0.1
        actual = program(upload(x, device), upload(v, device), 0.25)
        for pair in zip(actual, signals(np, x, v, 0.25), strict=True):
            np.testing.assert_allclose(*map(np.asarray, pair), atol=1e-13, strict=True)


@pytest.mark.drivers("local-task")
@pytest.mark.parametrize("knots", [3, 50, 2000])
def test_points_in_order_find_their_segments(device, rng, knots):
    positions, values = np.sort(rng.integers(900, size=knots)) / 1.0, rng.random(knots)
    rising = np.arange(-20, 1000, 0.25)
    x = np.concatenate([rising, rising[::-1], rng.permutation(rising)])
    arrays = [upload(each, device) for each in (x, positions, values)]
    assert_same(sw.searchsorted(arrays[1], arrays[0]), np.searchsorted(positions, x))
    np.testing.assert_allclose(
        np.asarray(sw.interp(*arrays)), np.interp(x, positions, values), 1e-12
    )
