"""sort and argsort, against NumPy's stable sort."""

import numpy as np
import pytest

import stridewise as sw
from support import DTYPES, STORAGE_DTYPES, assert_same, pick, random_values, scatter, upload

# One of each kind of key, for devices on which every kernel takes time to compile.
FEW_DTYPES = ["int8", "float16", "float32", "int64", "complex64"]


def expected_order(values, axis, descending):
    if not descending:
        return np.argsort(values, axis, stable=True)
    order = np.argsort(np.flip(values, axis), axis, stable=True)
    return values.shape[axis] - 1 - np.flip(order, axis)


def bits(array):
    return np.ascontiguousarray(array).view(np.uint8)


def check(x, values, axis=-1, descending=False):
    """Down to the signs of zeros and the payloads of NaNs."""
    note = f"{values.dtype}{values.shape} axis={axis} descending={descending}"
    order = expected_order(values, axis, descending)
    assert_same(sw.argsort(x, axis=axis, descending=descending), order, note)
    result = np.asarray(sw.sort(x, axis=axis, descending=descending))
    assert (result.dtype, result.shape) == (values.dtype, values.shape), note
    assert_same(bits(result), bits(np.take_along_axis(values, order, axis)), note)


def awkward_values(rng, shape, dtype):
    """With many equal elements, and the extremes of the dtype."""
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        return awkward_values(rng, (*shape, 2), np.finfo(dtype).dtype).view(dtype)[..., 0]
    with np.errstate(over="ignore"):
        values = random_values(rng, shape, dtype)
    if dtype.kind == "b":
        return values
    if dtype.kind == "f":
        tiny = np.finfo(dtype).smallest_subnormal
        special = np.array([0.0, -0.0, np.inf, -np.inf, tiny, -tiny, np.nan, -np.nan], dtype)
        unsigned = f"u{dtype.itemsize}"
        infinities = special[2:4].view(unsigned)
        nans = np.concatenate([infinities + 1, infinities | (2 ** np.finfo(dtype).nmant - 1)])
        special = np.concatenate([special, nans.view(dtype)])
    else:
        special = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    return np.where(rng.random(shape) < 0.25, rng.choice(special, shape), values)


def is_cpu(device):
    return device.name.startswith("local-")


def test_every_dtype(device, rng):
    for dtype in DTYPES + STORAGE_DTYPES if is_cpu(device) else FEW_DTYPES:
        values = awkward_values(rng, (3, 300), dtype)
        for descending in (False, True) if is_cpu(device) else [dtype in ("int8", "float32")]:
            check(upload(values, device), values, descending=descending)


def test_every_bfloat16(device, rng):
    patterns = rng.permutation(2**16).astype(np.uint16)
    x = sw.Buffer(patterns.nbytes, device)
    x.write(patterns)
    x = x.view(sw.bfloat16, patterns.shape)
    values = (patterns.astype(np.uint32) << 16).view(np.float32)
    order = np.argsort(values, stable=True)
    assert_same(sw.argsort(x), order)
    assert sw.sort(x).dtype == sw.bfloat16
    assert_same(sw.astype(sw.sort(x), sw.float32), values[order])


def test_any_axis_and_layout(device, rng):
    for _ in range(150 if is_cpu(device) else 3):
        shape = tuple(rng.integers(1, pick(rng, [4, 12, 40]), rng.integers(1, 4)).tolist())
        dtype = pick(rng, DTYPES + STORAGE_DTYPES if is_cpu(device) else ["float32"])
        twin = scatter(rng, awkward_values(rng, shape, dtype), device)
        check(twin.array, twin.host, int(rng.integers(-len(shape), len(shape))), rng.random() < 0.5)
        twin.assert_same_bytes()


def test_broadcast_rows(device, rng):
    values = awkward_values(rng, (50,), "float32")
    x = sw.broadcast_to(upload(values, device), (3, 50))
    for axis in (0, 1):
        check(x, np.broadcast_to(values, (3, 50)), axis)


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_lengths_around_each_boundary(device, rng, dtype):
    """Of a work-item's share, of teams, of tiles and of runs; and on the CPU, of buckets."""
    edges = [2, 9, 17, 32, 17 * 8, 9 * 128, 9 * 256, 17 * 128, 17 * 256, 9 * 512, 17 * 768, 2**16]
    for length in sorted({edge + step for edge in edges for step in (-1, 0, 1)}):
        values = awkward_values(rng, (1 + 5000 // length + length % 2, length), dtype)
        check(upload(values, device), values)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "uint64"])
def test_uneven_keys_in_long_rows(cpu, rng, dtype):
    count = 150_001
    noise = rng.integers(2**20, size=count)
    rows = [
        np.full(count, 7),
        np.arange(count),
        np.arange(count)[::-1],
        np.arange(count) % 2,
        np.where(rng.random(count) < 0.001, 2**30, noise % 5),
        noise >> rng.integers(20, size=count),
    ]
    values = np.array(rows, dtype)
    check(upload(values, cpu), values)


@pytest.mark.parametrize(
    ("dtype", "shape"),
    [("int8", (3, 140_001)), ("float16", (2, 280_003)), ("float32", (1_120_007,))],
)
def test_rows_that_a_gpu_sorts_by_digits(device, rng, dtype, shape):
    values = awkward_values(rng, shape, dtype)
    check(upload(values, device), values, descending=dtype == "float16")


def test_a_bucket_larger_than_the_cache(cpu, rng):
    """Two tight clusters far apart, each of which falls in one cell."""
    values = rng.integers(2**14, size=700_000) + (rng.integers(2, size=700_000) << 60)
    check(upload(values, cpu), values)


def test_many_long_rows(cpu, rng):
    values = rng.integers(256, size=(32, 2**16), dtype=np.uint8)
    assert_same(sw.sort(upload(values, cpu)), np.sort(values, stable=True))


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0)])
def test_empty(device, shape):
    values = np.empty(shape, np.float32)
    check(upload(values, device), values, descending=True)


def test_in_a_fused_function(device, rng):
    @sw.fuse
    def gaps(x):
        ordered = sw.sort(-x)
        x[...] = 0
        return ordered[1:] - ordered[:-1], sw.argsort(ordered, descending=True)

    values = rng.integers(-99, 99, 1000).astype(np.float32)
    differences, order = gaps(upload(values, device))
    ordered = np.sort(-values, stable=True)
    assert_same(differences, np.diff(ordered))
    assert_same(order, expected_order(ordered, 0, True))


@pytest.mark.drivers("local-sync")
@pytest.mark.parametrize("spread", ["all", "two", "one", "outliers"])
def test_a_row_that_is_partitioned_before_it_is_sorted(spread, device, rng):
    count = (1 << 24) + 777
    values = rng.integers(0, {"all": 2**64, "two": 2}.get(spread, 1), count, np.uint64)
    if spread == "outliers":  # which no sample will have
        values += 5
        values[[1, count // 2, count - 2]] = 9, 0, 2**64 - 1
    assert np.array_equal(np.asarray(sw.sort(sw.asarray(values, device=device))), np.sort(values))


def test_the_result_is_a_new_array(cpu):
    x = upload(np.array([1, 2, 3], np.uint32), cpu)
    sw.sort(x, stable=False)[...] = 0
    assert_same(x, np.array([1, 2, 3], np.uint32))


@pytest.mark.parametrize("function", [sw.sort, sw.argsort])
def test_a_bad_axis(function):
    with pytest.raises(IndexError, match="axis 2"):
        function(sw.asarray(np.ones((2, 3))), axis=2)
    with pytest.raises(IndexError, match="axis -1"):
        function(sw.asarray(np.ones(())))
