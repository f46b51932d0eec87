"""median, quantile, partition and top_k, against NumPy and its sort.

differential/quantiles.py has NumPy's signatures on small arrays.
"""

import warnings

import numpy as np
import pytest

import stridewise as sw
from support import DTYPES, assert_same, scatter, upload
from test_sorting import awkward_values, bits, is_cpu

METHODS = [
    "linear",
    "lower",
    "higher",
    "nearest",
    "midpoint",
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "median_unbiased",
    "normal_unbiased",
]
# A GPU selects in the first of these, and the CPU's threads share the second.
LONG, SHARED = 9001, 140_001


def in_order(values):
    """NumPy's vectorised sort of float16 can misplace subnormals."""
    return np.sort(values, stable=values.dtype == np.float16)


def check_partition(x, values, kth, axis=-1):
    note = f"{values.dtype}{values.shape} kth={kth} axis={axis}"
    order = np.moveaxis(np.asarray(sw.argpartition(x, kth, axis)), axis, -1)
    parts = np.moveaxis(np.asarray(sw.partition(x, kth, axis)), axis, -1)
    values = np.moveaxis(values, axis, -1)
    assert (np.sort(order) == np.arange(values.shape[-1])).all(), note
    unsigned = f"u{values.itemsize}"
    assert_same(np.sort(parts.view(unsigned)), np.sort(values.view(unsigned)), note)
    cuts = sorted({k % values.shape[-1] + side for k in kth for side in (0, 1)})
    for result in (parts, np.take_along_axis(values, order, -1)):
        pieces = [in_order(piece) for piece in np.split(result, cuts, -1)]
        assert_same(np.concatenate(pieces, -1), in_order(values), note, signed_zeros=False)


def check_top(x, values, k, mode, axis=-1):
    places = np.unique(values, return_inverse=True)[1].reshape(values.shape)
    order = np.argsort(-places if mode == "largest" else places, axis, stable=True)
    expected = np.take(order, range(k), axis)
    top = sw.top_k(x, k, axis, mode=mode)
    assert_same(top.indices, expected, f"{values.dtype}{values.shape} {k} {mode}")
    assert_same(bits(np.asarray(top.values)), bits(np.take_along_axis(values, expected, axis)))


def check_quantiles(x, values, q, axis=-1):
    with warnings.catch_warnings(action="ignore"):
        expected = np.nanquantile(values, q, axis, method="lower")
    assert_same(sw.nanquantile(x, q, axis, method="lower"), expected, signed_zeros=False)


def test_every_dtype(cpu_or_gpu, rng):
    for dtype in [*DTYPES, "float16"] if is_cpu(cpu_or_gpu) else ["int8", "float64"]:
        values = awkward_values(rng, (2, LONG), dtype)
        x = upload(values, cpu_or_gpu)
        check_partition(x, values, [LONG // 3])
        check_top(x, values, 2000, "largest")
        check_quantiles(x, values, [0.9, 0, 0.4, 1, 0.4])


@pytest.mark.drivers("local-sync", "opencl", "level-zero")
def test_other_drivers(device, rng):
    values = awkward_values(rng, (LONG,), "int32")
    assert_same(sw.median(upload(values, device)), np.median(values))


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_one_long_row_of_any_distribution(cpu_or_gpu, dtype, rng):
    length = SHARED if is_cpu(cpu_or_gpu) else 2 * LONG
    steps = np.arange(length)
    rows = [rng.normal(size=length) * 1e6, steps, -steps, steps * 0, steps * 0 + 7, steps % 2]
    rows += [np.minimum(steps, steps[::-1]), rng.random(length) < 0.001]
    for row in rows if is_cpu(cpu_or_gpu) or dtype == "float32" else []:
        values = row.astype(dtype)
        x = upload(values, cpu_or_gpu)
        check_partition(x, values, [0, length // 2, length // 2 + 1, -5])
        check_top(x, values, 100, "smallest")
        check_quantiles(x, values, rng.random(40))


@pytest.mark.drivers("local-task")
def test_a_sample_that_misleads(device, rng):
    """The outliers lie just where the sample of a long row is taken."""
    size = (round(SHARED**0.5) // 16) ** 2
    step = SHARED // size
    values = rng.normal(size=(2, SHARED))
    for i in range(size):
        values[:, i * step + (i * 0x9E3779B97F4A7C15 % 2**64 >> 32) % step] += [100, -100]
    x = upload(values, device)
    check_partition(x, values, [SHARED // 2])
    assert_same(sw.median(x, 1), np.median(values, 1))


def test_rows_of_any_length_and_layout(cpu_or_gpu, rng):
    shapes = [(900, 5), (3, LONG)]
    if is_cpu(cpu_or_gpu):
        shapes += [(4, 1), (50, 129), (9, 257), (5, 1025), (70, 3000), (2, SHARED)]
    for shape in shapes:
        axis = int(rng.integers(2))
        twin = scatter(rng, awkward_values(rng, shape, "float32").swapaxes(axis, 1), cpu_or_gpu)
        check_partition(twin.array, twin.host, rng.integers(shape[1], size=3).tolist(), axis)
        check_top(twin.array, twin.host, shape[1] // 2, "largest", axis)
        check_quantiles(twin.array, twin.host, [0.3, 0.1], axis)


@pytest.mark.drivers("local-task")
@pytest.mark.parametrize("kth", [[], list(range(0, 3200, 100)), list(range(0, 3300, 100))])
def test_no_ranks_and_many(device, kth, rng):
    values = awkward_values(rng, (3300,), "int16")
    check_partition(upload(values, device), values, kth)


@pytest.mark.drivers("local-task")
@pytest.mark.parametrize("method", METHODS)
def test_methods_have_numpys_bits_and_never_fall(device, method, rng):
    q = np.sort(np.concatenate([np.arange(121) / 120, rng.random(200)]))
    for length in (1, 2, 5, 12):
        values = rng.normal(size=(3, length))
        actual = np.asarray(sw.quantile(upload(values, device), q, 1, method=method))
        expected = np.quantile(values, q, 1, method=method)
        # NumPy measures from the lower element even where it takes all of the upper one.
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-15 * ("averaged" in method))
        assert (np.diff(actual, axis=0) >= 0).all()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_quantiles_do_not_fall_where_roundings_meet(cpu_or_gpu, dtype, rng):
    around = 0.5 + np.arange(-8, 9) * np.finfo(dtype).eps / 4
    q = np.concatenate([[0], around, [1]]).astype(dtype)
    pairs = np.sort(rng.normal(size=(3000, 2)) * 10 ** rng.uniform(-2, 2, (3000, 2))).astype(dtype)
    result = np.asarray(sw.quantile(upload(pairs, cpu_or_gpu), q, 1))
    assert (np.diff(result, axis=0) >= 0).all()
    assert_same(result[[0, -1]], pairs.T)


def test_extremes(cpu_or_gpu):
    inf, nan, most = np.inf, np.nan, np.finfo(np.float64).max
    cases = {
        (-most, most): [-most, -most / 2, 0, most],
        (most, most): [most] * 4,
        (1, inf): [1, inf, inf, inf],
        (-inf, 1): [-inf, -inf, -inf, 1],
        (inf, inf): [inf] * 4,
        (-inf, inf): [-inf, nan, nan, inf],
        (-0.0, -0.0): [-0.0] * 4,
        (1, nan): [nan] * 4,
    }
    x, expected = upload(list(cases), cpu_or_gpu), np.array(list(cases.values()))
    actual = np.asarray(sw.quantile(x, [0, 0.25, 0.5, 1], 1)).T
    np.testing.assert_allclose(actual, expected, rtol=2**-52)
    assert_same(sw.median(x, 1), expected[:, 2])


@pytest.mark.drivers("local-task")
def test_large_integers(device):
    x = upload([2**63 - 1, -(2**63), 2**53 + 1, 2**63 - 3], device)
    assert sw.quantile(x, [0.4, 0.7], method="lower").tolist() == [2**53 + 1, 2**63 - 3]
    assert sw.median(x[:2]).item() == 0 and sw.median(x[::3]).item() == 2.0**63
    assert sw.quantile(x[:2], 0.75).item() == 2.0**62


@pytest.mark.drivers("local-task")
def test_nothing(device):
    x = sw.zeros((3, 0), device=device)
    assert_same(sw.quantile(x, [0.5], 1), np.full((1, 3), np.nan))
    assert sw.quantile(x, [0.5, 1], 0).shape == (2, 0) and sw.quantile(x + 1, []).shape == (0,)
    assert [each.shape for each in sw.top_k(x, 2, 0)] == [(2, 0)] * 2
    assert sw.top_k(sw.ones((3, 2), device=device), 0).values.shape == (3, 0)
    assert sw.isnan(sw.nanmedian(sw.full(3, sw.nan, device=device)))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: sw.quantile(x, sw.nan), ValueError, "from 0 to 1"),
        (lambda x: sw.percentile(x, [3, -1]), ValueError, "from 0 to 100"),
        (lambda x: sw.quantile(x, 1j), TypeError, "q must be real"),
        (lambda x: sw.quantile(x, 0.5, weights=x), ValueError, "only the method"),
        (lambda x: sw.quantile(x[:0], 0.5, method="lower"), ValueError, "empty axis"),
        (lambda x: sw.median(x, 1, skip_nan=True), IndexError, "axis 1"),
        (lambda x: sw.partition(x, -5), ValueError, "kth -5 is outside"),
        (lambda x: sw.top_k(x, 5), ValueError, "length, 4, not 5"),
        (lambda x: sw.top_k(x, 1, mode="best"), ValueError, "not 'best'"),
    ],
)
def test_errors(cpu_or_gpu, call, error, words):
    with pytest.raises(error, match=words):
        call(sw.arange(4, device=cpu_or_gpu)).tolist()


@pytest.mark.drivers("local-task")
def test_one_program_serves_all_lengths(device, rng):
    def summary(x, q):
        return sw.median(x, 0), sw.nanpercentile(x, q), sw.top_k(x, 2, 0).indices

    program = sw.export(summary, sw.Spec(("n", 2), sw.float64), float, device=device)
    for length in (2, 301):
        values = rng.normal(size=(length, 2))
        median, percentile, top = program(upload(values, device), 12.5)
        assert_same(median, np.median(values, 0))
        assert_same(percentile, np.percentile(values, 12.5))
        assert_same(top, np.argsort(-values, 0)[:2])


@pytest.mark.parametrize("length", [1, 2, 65, 5000])
def test_many_weighted_quantiles(length, cpu_or_gpu, rng):
    values, weights = rng.normal(size=(3, length)), rng.integers(0, 3, (3, length))
    weights[:, length // 2] = 1
    q = np.linspace(0, 1, 257)
    options = {"axis": 1, "method": "inverted_cdf"}
    x, w = (sw.asarray(each, device=cpu_or_gpu) for each in (values, weights))
    expected = np.quantile(values, q, weights=weights, **options)
    np.testing.assert_array_equal(sw.quantile(x, q, weights=w, **options), expected)
