"""histogram and bincount, against NumPy and exact sums.

differential/histograms.py has NumPy's signatures on small arrays.
"""

import math

import numpy as np
import pytest

import stridewise as sw
from support import DTYPES, assert_same, random_values, scatter, upload
from test_sorting import is_cpu


def counts_between(values, edges):
    ends = np.searchsorted(np.sort(values, axis=None), edges)
    ends[-1] = np.sum(values <= edges[-1])
    return np.diff(ends)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_values_on_and_beside_the_edges(cpu_or_gpu, dtype, rng):
    for bins in (1, 7, 1000, 20_000):
        low, high = np.sort(rng.normal(size=2)).astype(dtype) + np.array([0, 1], dtype)
        edges = np.histogram_bin_edges(np.array([low, high]), bins)
        values = np.concatenate([edges, np.nextafter(edges, low), np.nextafter(edges, high)])
        result = sw.histogram(upload(rng.permutation(values), cpu_or_gpu), bins)
        assert_same(result.edges, edges)
        assert_same(result.counts, counts_between(values, edges))


def test_unequal_bins(device, rng):
    edges = np.sort(rng.integers(-99, 99, 300) ** 3).astype(np.float32)
    edges[[0, -1]] = -np.inf, np.inf
    values = np.concatenate(
        [rng.normal(size=30_000) * 1e5, edges, [np.nan, -0.0]], dtype=np.float32
    )
    counts = sw.histogram(upload(values, device), upload(edges, device)).counts
    assert_same(counts, counts_between(values, edges))


@pytest.mark.drivers("local-task")
@pytest.mark.parametrize("dtype", [*DTYPES, "float16"])
def test_every_dtype_and_layout(device, dtype, rng):
    twin = scatter(rng, random_values(rng, (70, 50), dtype), device)
    counts, edges = map(np.asarray, sw.histogram(twin.array, 13))
    assert (edges[0], edges[-1]) == (twin.host.min(), twin.host.max())
    assert_same(counts, counts_between(twin.host.astype(edges.dtype), edges))


def test_a_range_whose_width_overflows(cpu_or_gpu):
    most = np.finfo(np.float64).max
    counts, edges = sw.histogram(upload([-most, -1, 0, 1, most], cpu_or_gpu), 4)
    np.testing.assert_allclose(np.asarray(edges), np.arange(-2, 3) * (most / 2), rtol=2**-52)
    assert counts.tolist() == [1, 1, 2, 1]


def test_integers_past_the_precision_of_floats(cpu_or_gpu):
    x = upload(2**62 + np.array([-1, 0, 1, 1, 2, 3, 4]), cpu_or_gpu)
    edges = upload(2**62 + np.arange(4), cpu_or_gpu)
    assert sw.histogram(x, edges).counts.tolist() == [1, 2, 2]
    assert sw.histogram(x, edges, density=True).counts.tolist() == [0.2, 0.4, 0.4]
    weights = np.array([5, 2**62 + 1, -(2**32), 2**32 - 1, -(2**61), -1, 5])
    sums = sw.histogram(x, edges, weights=upload(weights, cpu_or_gpu)).counts
    assert sums.tolist() == [2**62 + 1, -1, -(2**61) - 1]


@pytest.mark.parametrize("bins", [1, 300, 5000, 300_000])
def test_tables_of_any_size(cpu_or_gpu, bins, rng):
    values = rng.integers(-1, bins + 1, 400_000 if is_cpu(cpu_or_gpu) else 30_000, np.int32)
    inside = values[(values >= 0) & (values < bins)]
    x = upload(values, cpu_or_gpu)
    assert_same(sw.bincount(x, length=bins), np.bincount(inside, minlength=bins))
    assert_same(sw.bincount(x, x, length=bins), np.bincount(inside, inside, bins))
    assert_same(sw.bincount(x + 1), np.bincount(values + 1))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_each_bin_is_accurate_whatever_the_others_hold(cpu_or_gpu, dtype, rng):
    scales = np.array([1e-30, 1, 1e30] if dtype == "float32" else [1e-280, 1, 1e300])
    bins = rng.integers(3, size=60_000, dtype=np.int32)
    weights = (rng.normal(1, 1, bins.size) * scales[bins]).astype(dtype)
    arrays = upload(bins, cpu_or_gpu), upload(weights, cpu_or_gpu)
    sums = np.asarray(sw.bincount(*arrays))
    np.testing.assert_allclose(sums, [math.fsum(weights[bins == i]) for i in range(3)], rtol=1e-14)
    for _ in range(3):
        assert_same(sw.bincount(*arrays), sums)


def test_special_weights(cpu_or_gpu):
    inf, nan, most = np.inf, np.nan, np.finfo(np.float64).max
    quiet_in_the_high_word = np.array(0x7FF0_0000_0000_0001).view(np.float64)
    pairs = [[inf, 1], [-inf, 1], [inf, -inf], [2, nan], [quiet_in_the_high_word, 0], [most, most]]
    pairs += [[most, -most], [0, -0.0], [most, 1]]
    bins = upload(np.arange(2 * len(pairs), dtype=np.int32) // 2, cpu_or_gpu)
    sums = sw.bincount(bins, upload(np.ravel(pairs), cpu_or_gpu))
    assert_same(sums, np.array([inf, -inf, nan, nan, nan, inf, 0, 0, most]))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: sw.histogram(x / 0)[0], ValueError, "must be finite"),
        (lambda x: sw.histogram(x + 1e20)[0], ValueError, "too narrow for 10 distinct bins"),
        (lambda x: sw.histogram(x * 1.0, low=9)[0], ValueError, "must not end below"),
        (lambda x: sw.histogram(x, x[::-1])[0], ValueError, "must increase"),
        (lambda x: sw.histogram(x, 2**62), ValueError, "overflow|too"),
        (lambda x: sw.histogram(x, weights=x[1:]), ValueError, r"weights have shape \(3,\)"),
        (lambda x: sw.histogram(x, "best"), ValueError, "not 'best'"),
        (lambda x: sw.histogram(x * 1j), TypeError, "no order"),
        (lambda x: sw.bincount(x - 2), ValueError, "negative elements, but has -2"),
        (lambda x: sw.bincount(x * 0 + (2**63 - 1)), OverflowError, "too large"),
        (lambda x: sw.bincount(x, minlength=-1), ValueError, "minlength cannot be negative"),
        (lambda x: sw.fuse(lambda y: sw.bincount(y))(x), RuntimeError, "bincount"),
    ],
)
def test_errors(cpu_or_gpu, call, error, words):
    with pytest.raises(error, match=words):
        call(sw.arange(4, device=cpu_or_gpu)).tolist()


@pytest.mark.drivers("local-task")
def test_one_program_serves_all_lengths(device, rng):
    def summary(x):
        bins = sw.digitize(x, [-1, 1])
        return sw.histogram(x, 5)[0], sw.bincount(bins, length=3), sw.histogram2d(x, x * x, 2)[0]

    program = sw.export(summary, sw.Spec(("n",), sw.float64), device=device)
    for length in (3, 500):
        values = rng.normal(size=length)
        counts, bins, plane = program(upload(values, device))
        assert_same(counts, np.histogram(values, 5)[0])
        assert_same(bins, np.bincount(np.digitize(values, [-1, 1]), minlength=3))
        assert_same(plane, np.histogram2d(values, values**2, 2)[0])
