"""matmul, tensordot and vecdot against NumPy: exactly for integers, else against a wider type."""

import itertools

import ml_dtypes
import numpy as np
import pytest

import stridewise as sw
from support import (
    DTYPES,
    Counters,
    assert_same,
    broadcastable,
    layouts,
    pick,
    random_twin,
    random_values,
    run_python,
    scatter,
    upload,
)

ALL_DTYPES = [*DTYPES, "float16", "complex64", "complex128"]
# Around the vectors, tiles and strips of the CPU, and the tiles and slabs of GPUs.
EXTENTS = [1, 2, 3, 5, 6, 7, 8, 9, 15, 16, 17, 23, 31, 32, 33, 47, 48, 49, 63, 64, 65]


def whole_numbers(rng, shape, dtype):
    """So small that every sum of products is exact in float32, whatever its order."""
    values = rng.integers(-3, 4, shape).astype(dtype)
    if values.dtype.kind == "c":
        values += 1j * rng.integers(-3, 4, shape)
    return values


def random_factor(rng, shape, dtype, device):
    if np.dtype(dtype).kind == "b":
        return scatter(rng, np.asarray(rng.random(shape) < 0.2), device)
    if np.dtype(dtype) == np.float16:
        return scatter(rng, np.asarray(rng.normal(size=shape), dtype), device)
    return random_twin(rng, shape, dtype, device)


def assert_product(actual, product, a, b, note=""):
    """`product` is NumPy's. Errors are measured against the sum of the terms' magnitudes."""
    dtype = np.result_type(a, b)
    note = f"{layouts(a, b)} {note}"
    if dtype.kind not in "fc":
        assert_same(actual, product(a, b), note)
        return
    wide = np.result_type(dtype, np.longdouble)
    a, b = a.astype(dtype).astype(wide), b.astype(dtype).astype(wide)
    exact, actual = product(a, b), np.asarray(actual)
    assert (actual.dtype, actual.shape) == (dtype, exact.shape), note
    summed_as = np.finfo(np.result_type(dtype, np.float32))
    bound = 16 * summed_as.eps * product(abs(a), abs(b))
    bound += np.finfo(dtype).eps * abs(exact) + np.finfo(dtype).smallest_normal
    assert np.all(abs(actual - exact) <= bound), note


def check_matmul(rng, shape_a, shape_b, dtypes, device):
    a = random_factor(rng, shape_a, dtypes[0], device)
    b = random_factor(rng, shape_b, dtypes[1], device)
    assert_product(sw.matmul(a.array, b.array), np.matmul, a.host, b.host)


def check_exactly(rng, shape_a, shape_b, dtype, device, orders="CC"):
    a, b = (
        np.asarray(whole_numbers(rng, shape, dtype), order=order)
        for shape, order in zip((shape_a, shape_b), orders, strict=True)
    )
    x, y = (
        upload(z, device) if order == "C" else upload(z.T, device).T
        for z, order in zip((a, b), orders, strict=True)
    )
    wide = np.result_type(dtype, np.float64)
    expected = (a.astype(wide) @ b.astype(wide)).astype(dtype)
    assert_same(sw.matmul(x, y), expected, layouts(a, b), signed_zeros=False)


@pytest.mark.parametrize("dtype", ALL_DTYPES)
def test_matrices_of_any_layout(device, rng, dtype):
    for _ in range(40 if device.name.startswith("local-") else 1):
        m, k, n = (pick(rng, EXTENTS[1:]) for _ in range(3))
        check_matmul(rng, (m, k), (k, n), [dtype] * 2, device)


def test_vectors_batches_and_mixed_dtypes(device, rng):
    for _ in range(400 if device.name.startswith("local-") else 10):
        m, k, n = (pick(rng, EXTENTS[:11]) for _ in range(3))
        batch = tuple(rng.integers(1, 4, pick(rng, [0, 1, 1, 2, 3, 5])).tolist())
        shape_a = (k,) if rng.random() < 0.15 else (*broadcastable(rng, batch), m, k)
        shape_b = (k,) if rng.random() < 0.15 else (*broadcastable(rng, batch), k, n)
        dtypes = [pick(rng, ALL_DTYPES) for _ in range(2)]
        check_matmul(rng, shape_a, shape_b, dtypes, device)


@pytest.mark.parametrize(
    ("shape_a", "shape_b"),
    [
        ((5, 3, 9, 7), (7, 11)),  # becomes one product
        ((9, 7), (5, 3, 7, 1)),  # likewise, transposed
        ((9, 7), (4, 7, 11)),
        ((2, 1, 4, 9, 7), (3, 4, 7, 11)),
        ((2, 1, 3, 1, 2, 9, 7), (3, 1, 2, 2, 7, 11)),  # more batch axes than the kernels have
        ((1,) * 29 + (2, 9, 7), (1,) * 29 + (2, 7, 1)),
        ((1001, 3, 3), (1001, 3, 3)),
        ((33, 1), (1, 17)),
    ],
)
def test_batch_shapes(device, rng, shape_a, shape_b):
    check_exactly(rng, shape_a, shape_b, "float32", device)
    if device.name.startswith("local-"):
        check_exactly(rng, shape_a, shape_b, "complex128", device)


@pytest.mark.parametrize("dtype", ["float32", "int8", "complex64"])
def test_broadcast_factors_and_one_array_twice(device, rng, dtype):
    values = whole_numbers(rng, (19, 21), dtype)
    x = upload(values, device)
    assert_same(sw.matmul(x, x.T), values @ values.T)
    rows, columns = (
        [xp.broadcast_to(z[part], shape) for xp, z in ((sw, x), (np, values))]
        for part, shape in ((np.s_[:1, :], (2, 13, 21)), (np.s_[:1, :9], (21, 9)))
    )
    assert_same(sw.matmul(rows[0], columns[0]), rows[1] @ columns[1], signed_zeros=False)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
def test_sizes_around_the_cpu_blocks(cpu, rng, dtype):
    for k, orders in zip([255, 256, 257, 513], ["CC", "CF", "FC", "FF"], strict=True):
        for m, n in [(97, 191), (50, 192), (7, 193), (2, 401), (401, 2)]:
            check_exactly(rng, (m, k), (k, n), dtype, cpu, orders)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_matrices_times_vectors(cpu, rng, dtype):
    for shape in [(2, 129), (7, 64), (8, 1025), (9, 2049), (33, 17), (1030, 1100), (3, 33000)]:
        for order in "CF":
            check_exactly(rng, shape, shape[1:], dtype, cpu, order + "C")
            check_exactly(rng, shape[:1], shape, dtype, cpu, "C" + order)
    for _ in range(40):
        m, k = (pick(rng, EXTENTS[7:]) for _ in range(2))
        shapes = [(*broadcastable(rng, (2, 3)), *shape) for shape in ((m, k), (k, 1))]
        check_matmul(rng, *shapes, [dtype, pick(rng, ["int8", "float32"])], cpu)


@pytest.mark.parametrize(
    ("m", "k", "n", "dtype", "orders"),
    [
        (1535, 19, 1537, "float32", "FF"),  # a GPU's largest tiles
        (767, 9, 769, "float32", "CF"),  # its middle ones
        (769, 7, 768, "float64", "FC"),
        (65, 8200, 63, "int32", "CC"),  # a depth that is cut into chunks
        (7, 33000, 6, "complex64", "FC"),
    ],
)
def test_large_tiles_and_chunks(device, rng, m, k, n, dtype, orders):
    check_exactly(rng, (m, k), (k, n), dtype, device, orders)


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (3, 5), (7, 33), (129, 1031)])
def test_int8_matrix_vector_products_at_odd_sizes(device, rng, rows, columns):
    matrix = random_values(rng, (rows, columns), "int8")
    right, left = (random_values(rng, (n,), "int8") for n in (columns, rows))
    x = upload(matrix, device)
    assert_same(sw.matmul(x, upload(right, device)), matrix @ right)
    assert_same(sw.matmul(upload(left, device), x), left @ matrix)


@pytest.mark.parametrize(("shape_a", "shape_b"), [((), ()), ((2,), (3,)), ((7,), (6,))])
def test_long_sums_stay_accurate(device, shape_a, shape_b):
    """Equal terms are the worst case: their rounding errors all lean one way."""
    k = 20_000_000 if device.name == "local-task:0" or not shape_a else 1_000_000
    tenth, one = (upload(np.full(1, value, np.float32), device) for value in (0.1, 1))
    a, b = sw.broadcast_to(tenth, (*shape_a, k)), sw.broadcast_to(one, (k, *shape_b))
    np.testing.assert_allclose(np.asarray(sw.matmul(a, b)), k * 0.1, rtol=2e-5)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("side", [1, 9])
def test_half_types_round_only_once(device, dtype, side):
    def product(a, b):
        name = np.dtype(dtype).name
        x, y = (sw.astype(upload(np.float32(z), device), getattr(sw, name)) for z in (a, b))
        result = sw.matmul(x, y)
        assert result.dtype == x.dtype
        return np.asarray(sw.astype(result, sw.float32))

    ones = np.ones((side, 4096))
    assert_same(product(ones, ones.T), np.full((side, side), 4096, np.float32))
    # (1 + e)(1 - e) - 1 is 0 if the first product is rounded.
    e = float(ml_dtypes.finfo(dtype).eps)
    a, b = np.tile([64 + 64 * e, 64], (side, 1)), np.tile([1 - e, -1], (side, 1)).T
    assert_same(product(a, b), np.full((side, side), -64 * e * e, np.float32))


@pytest.mark.parametrize(
    ("shape_a", "shape_b", "dtype"),
    [
        ((128, 64), (64, 256), "float16"),
        ((131, 45), (45, 97), "float16"),
        ((97, 45), (45, 131), "bfloat16"),
        ((2, 1, 100, 33), (3, 33, 90), "float16"),
        ((70, 2101), (2101, 120), "float16"),  # a depth that is cut into chunks
    ],
)
def test_half_types_at_sizes_for_matrix_units(device, rng, shape_a, shape_b, dtype):
    def convert(x, name):
        return sw.astype(x, getattr(sw, name), copy=False)

    a, b = (scatter(rng, whole_numbers(rng, s, "float16"), device) for s in (shape_a, shape_b))
    result = sw.matmul(convert(a.array, dtype), convert(b.array, dtype))
    expected = (np.float32(a.host) @ np.float32(b.host)).astype(dtype).astype(np.float32)
    assert_same(convert(result, "float32"), expected, layouts(a.host, b.host), signed_zeros=False)


@pytest.mark.parametrize("start", [0, 1, 8])
def test_float16_in_whole_tiles_from_any_address(device, rng, start):
    values = whole_numbers(rng, (2, 256, 136), "float16")
    a, b = (z[:, :, start : start + 128] for z in (values, upload(values, device)))
    assert_same(
        b @ b[0, :128, :].T,
        np.float16(np.float32(a) @ np.float32(a[0, :128].T)),
        signed_zeros=False,
    )


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_half_types_round_to_nearest_even_on_matrix_units(device, rng, dtype):
    """Each result is one product, which is exact in float32: ties, overflows and subnormals."""
    a, b = np.zeros((2, 128, 64), np.float32)
    for z in (a, b):
        z[:, 5] = np.ldexp(rng.integers(-127, 128, 128), rng.integers(-22, 9, 128)).astype(dtype)
    x, y = (sw.astype(upload(z, device), getattr(sw, np.dtype(dtype).name)) for z in (a, b))
    with np.errstate(over="ignore"):
        expected = (a @ b.T).astype(dtype).astype(np.float32)
    assert_same(sw.astype(x @ y.T, sw.float32), expected, signed_zeros=False)


@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
def test_float16_in_either_order_and_after_nans(device, rng, orders):
    """The first product leaves NaNs in the memory that pads the second one's factors."""
    nans = upload(np.full((127, 63), np.nan, np.float16), device)
    assert np.isnan(np.asarray(nans @ nans.T)).all()
    check_exactly(rng, (125, 57), (57, 123), "float16", device, orders)


@pytest.mark.parametrize(("dtype", "m", "k"), [("float32", 17, 11), ("float16", 117, 27)])
def test_infinities_and_nans_stay_in_their_rows_and_columns(device, rng, dtype, m, k):
    a, b = (rng.integers(1, 4, shape).astype(dtype) for shape in ((m, k), (k, m + 2)))
    a[16, 10], a[3, 0], b[10, 18], b[5, 2] = np.inf, np.nan, np.inf, -np.inf
    with np.errstate(invalid="ignore"):
        expected = np.sum(a[:, :, None] * b, axis=1)
    assert_same(sw.matmul(upload(a, device), upload(b, device)), expected)


def test_empty_axes(device):
    for batch, m, k, n in itertools.product([0, 2], [0, 3], [0, 4], [0, 5]):
        if batch * m * k * n:
            continue
        a, b = np.ones((batch, m, k), np.float32), np.ones((k, n), np.float32)
        upload(np.ones((batch, m, n), np.float32), device)  # leaves used memory in the pool
        x, y = upload(a, device), upload(b, device)
        assert_same(sw.matmul(x, y), a @ b)
        assert_same(sw.tensordot(x, y, axes=1), np.tensordot(a, b, 1))
        assert_same(sw.vecdot(x, x), np.vecdot(a, a))


def test_the_number_of_threads_changes_no_bits():
    source = """
        import zlib, numpy as np, stridewise as sw
        rng = np.random.default_rng(0)
        for m, k, n in [(301, 700, 403), (1000, 300, 9), (20, 50000, 20), (1, 3000, 1100)]:
            a, b = (sw.asarray(rng.random(shape, np.float32)) for shape in [(m, k), (k, n)])
            for product in (a @ b, b @ b[0, :]):
                print(zlib.crc32(np.asarray(product).tobytes()))
    """
    settings = [{"STRIDEWISE_DEVICE": "local-task", "STRIDEWISE_NUM_THREADS": n} for n in "137"]
    assert len({run_python(source, **setting) for setting in settings}) == 1


def test_new_sizes_compile_nothing(device, rng):
    check_exactly(rng, (20, 30), (30, 40), "float32", device)
    counters = Counters(device)
    check_exactly(rng, (2, 37, 11), (2, 11, 23), "float32", device)
    assert counters["compiled_kernels"] + counters["loaded_kernels"] == 0


@pytest.mark.parametrize("side", [3, 40])
def test_the_destination_may_overlap_the_factors(device, rng, side):
    values = whole_numbers(rng, (side + 1, side), "float32")
    x = upload(values, device)
    sw.matmul(x[:-1, :], x[1:, :].T, out=x[1:, :])
    values[1:] = values[:-1] @ values[1:].T
    sw.matmul(x[:-1, :], x[0, :], out=x[0, :])
    values[0] = values[:-1] @ values[0]
    assert_same(x, values, signed_zeros=False)


def test_in_a_fused_function(device, rng):
    def layers(xp, x, w, v):
        hidden = xp.maximum(xp.matmul(x + 1, w.T), 0)
        w += 1  # after the product has read it
        return xp.matmul(hidden, w) - x, xp.matmul(hidden * 2, v), xp.vecdot(hidden, hidden)

    fused = sw.fuse(lambda *arrays: layers(sw, *arrays))
    for _ in range(2):
        hosts = [whole_numbers(rng, shape, "float32") for shape in ((2, 9, 13), (21, 13), (21,))]
        results = fused(*(upload(host, device) for host in hosts))
        for result, expected in zip(results, layers(np, *hosts), strict=True):
            assert_same(result, expected, signed_zeros=False)


def test_tensordot(device, rng):
    for _ in range(200 if device.name.startswith("local-") else 4):
        summed, rest_a, rest_b = (rng.integers(1, 6, rng.integers(3)).tolist() for _ in range(3))
        shapes, axes = [rest_a + summed, summed + rest_b], len(summed)
        if rng.random() < 0.7:
            orders = [rng.permutation(len(shape)).tolist() for shape in shapes]
            axes = (
                [orders[0].index(len(rest_a) + i) for i in range(len(summed))],
                [orders[1].index(i) - len(orders[1]) for i in range(len(summed))],
            )
            shapes = [[s[i] for i in order] for s, order in zip(shapes, orders, strict=True)]
        a, b = (random_factor(rng, tuple(s), pick(rng, ALL_DTYPES), device) for s in shapes)
        actual = sw.tensordot(a.array, b.array, axes=axes)
        assert_product(actual, lambda x, y, axes=axes: np.tensordot(x, y, axes), a.host, b.host)


def test_tensordot_takes_the_default_and_single_axes(cpu, rng):
    a, b = (whole_numbers(rng, shape, "int32") for shape in ((2, 3, 4), (3, 4, 5)))
    x, y = upload(a, cpu), upload(b, cpu)
    assert_same(sw.tensordot(x, y), np.tensordot(a, b))
    assert_same(sw.tensordot(x, y, axes=(2, 1)), np.tensordot(a, b, (2, 1)))


def test_vecdot(device, rng):
    for turn in range(200 if device.name.startswith("local-") else 4):
        shape = rng.integers(1, 6, rng.integers(3)).tolist()
        shapes = [list(broadcastable(rng, shape)) for _ in range(2)]
        axis, k = -1 - int(rng.integers(min(map(len, shapes)) + 1)), pick(rng, [*EXTENTS, 1025])
        for each in shapes:
            each.insert(len(each) + 1 + axis, k)
        dtypes = ["complex64" if turn == 0 else pick(rng, ALL_DTYPES), pick(rng, ALL_DTYPES)]
        a, b = (
            random_factor(rng, tuple(s), d, device) for s, d in zip(shapes, dtypes, strict=True)
        )
        actual = sw.vecdot(a.array, b.array, axis=axis)
        assert_product(actual, lambda x, y, axis=axis: np.vecdot(x, y, axis=axis), a.host, b.host)


@pytest.mark.parametrize(
    ("name", "shape_a", "shape_b", "options", "error", "message"),
    [
        ("matmul", (), (3,), {}, ValueError, "at least one axis"),
        ("matmul", (2, 3), (4, 5), {}, ValueError, r"\(2, 3\) and \(4, 5\).*lengths 3 and 4"),
        ("matmul", (1,), (4,), {}, ValueError, "lengths 1 and 4"),
        ("matmul", (2, 1, 3), (5, 3, 1), {}, ValueError, "cannot broadcast lengths 2 and 5"),
        ("matmul", (2**40, 1), (1, 2**40), {}, ValueError, "too large"),
        ("vecdot", (3,), (), {}, ValueError, "at least one axis"),
        ("vecdot", (2, 1), (2, 3), {}, ValueError, "lengths 1 and 3"),
        ("vecdot", (2, 3), (4, 3), {}, ValueError, "cannot broadcast lengths 2 and 4"),
        ("vecdot", (2, 3), (3,), {"axis": -2}, IndexError, "axis -2"),
        ("tensordot", (2, 3), (3,), {}, ValueError, "2 axes"),
        ("tensordot", (3,), (3,), {"axes": -1}, ValueError, "-1 axes"),
        ("tensordot", (2, 1), (3, 2), {"axes": 1}, ValueError, "lengths 1 and 3"),
        ("tensordot", (2, 2), (2, 2), {"axes": ([0], [0, 1])}, ValueError, "same length"),
        ("tensordot", (2, 2), (2, 2), {"axes": ([0, -2], [0, 1])}, ValueError, "twice"),
        ("tensordot", (2, 2), (2, 2), {"axes": ([2], [0])}, IndexError, "axis 2"),
        ("tensordot", (1,) * 17, (1,) * 16, {"axes": 0}, ValueError, "rank 33"),
    ],
)
def test_bad_shapes_and_axes(name, shape_a, shape_b, options, error, message):
    a, b = (sw.broadcast_to(sw.asarray(1.0), shape) for shape in (shape_a, shape_b))
    with pytest.raises(error, match=f"{name}.*{message}"):
        getattr(sw, name)(a, b, **options)
