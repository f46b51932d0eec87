"""What fuses with a product: its factors' terms, its epilogue, and narrow weights."""

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, layouts, peak_bytes, pick, scatter, upload


def small(rng, shape, dtype="float32"):
    """Whole numbers, whose sums of products are exact in any order."""
    return rng.integers(-3, 4, shape).astype(dtype)


def check(function, hosts, device, kernels=None):
    fused = sw.fuse(lambda *arrays: function(sw, *arrays))
    arrays = [upload(host, device) for host in hosts]
    if kernels is not None:
        assert len(sw.explain(fused, *arrays)) == kernels
    actual, expected = fused(*arrays), function(np, *hosts)
    if not isinstance(expected, tuple):
        actual, expected = (actual,), (expected,)
    for ours, theirs in zip(actual, expected, strict=True):
        assert_same(ours, theirs, signed_zeros=False)


EPILOGUES = {
    "bias": lambda xp, a, b, c: xp.maximum(a @ b + c[0], 0),
    "residual": lambda xp, a, b, c: (a @ b) * 0.5 - c,
    "both results": lambda xp, a, b, c: (y := a @ b, y * y + c),
    "transposed": lambda xp, a, b, c: xp.ascontiguousarray((a @ b + c).T),
    "heads": lambda xp, a, b, c: xp.ascontiguousarray((a @ b).reshape(5, 7, 3, 16).swapaxes(1, 2)),
    "comparison": lambda xp, a, b, c: a @ b > c,
    "causal": lambda xp, a, b, c: xp.where(c[:, :1] >= c[0], a @ b, -np.inf),
}


@pytest.mark.parametrize("name", EPILOGUES)
def test_a_map_of_the_results_is_an_epilogue(cpu_or_gpu, rng, name):
    hosts = [small(rng, shape) for shape in ((35, 19), (19, 48), (35, 48))]
    check(EPILOGUES[name], hosts, cpu_or_gpu, kernels=1)


@pytest.mark.parametrize("shape", [(1, 700, 333), (301, 700, 403), (20, 9000, 17)])
@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_epilogues_after_several_passes_and_chunks(cpu_or_gpu, rng, shape, dtype):
    m, k, n = shape
    hosts = [small(rng, s, dtype) for s in ((m, k), (k, n), (m, n))]
    check(EPILOGUES["both results"] if dtype == "int32" else EPILOGUES["bias"], hosts, cpu_or_gpu)


@pytest.mark.parametrize("name", ["bias", "both results"])
def test_a_wide_shallow_products_epilogue_moves_vectors(cpu_or_gpu, rng, name):
    hosts = [small(rng, shape) for shape in ((701, 70), (70, 772), (701, 772))]
    check(EPILOGUES[name], hosts, cpu_or_gpu, kernels=1)


def test_a_product_adds_to_a_view_in_place(device, rng):
    @sw.fuse
    def update(c, a, b):
        c[2:-1, 3:40] += a @ b

    a, b, c = small(rng, (30, 21)), small(rng, (21, 37)), small(rng, (33, 44))
    arrays = [upload(x, device) for x in (c, a, b)]
    assert len(sw.explain(update, *arrays)) == 1
    update(*arrays)
    c[2:-1, 3:40] += a @ b
    assert_same(arrays[0], c, signed_zeros=False)


def test_a_product_may_update_its_own_factor(cpu_or_gpu, rng):
    def update(xp, c):
        c += c @ c.T
        c[40:, 40:] -= c[40:, :9] @ c[:9, 40:]
        return c

    check(update, [small(rng, (200, 200), "int32")], cpu_or_gpu)


def dequantised(xp, x, w, scales):
    grouped = w.astype(xp.float32).reshape(*scales.shape, -1) * scales[..., None]
    return x @ grouped.reshape(w.shape).T


FACTORS = {
    "mixed dtypes": lambda xp, x, w, scales: x @ w.T,
    "cast": lambda xp, x, w, scales: x @ w.astype(xp.float32).T,
    "scales": lambda xp, x, w, scales: x @ (w.astype(xp.float32) * scales[:, :1]).T,
    "groups": dequantised,
    "zeros": lambda xp, x, w, scales: x @ ((w - 1).astype(xp.float32) * scales[0, 0]).T,
}


@pytest.mark.parametrize("name", FACTORS)
@pytest.mark.parametrize("rows", [1, 23])
def test_narrow_weights_are_expanded_as_they_are_loaded(cpu_or_gpu, rng, name, rows):
    hosts = [small(rng, (rows, 96)), small(rng, (41, 96), "int8"), small(rng, (41, 3))]
    check(FACTORS[name], hosts, cpu_or_gpu, kernels=1)


def test_gathered_rows_are_a_factor(cpu_or_gpu, rng):
    hosts = [small(rng, (50, 70)), rng.integers(50, size=33), small(rng, (70, 29))]
    check(lambda xp, table, rows, w: table[rows] @ w, hosts, cpu_or_gpu)


def test_a_broadcast_multiplication_and_sum_runs_as_a_product(cpu_or_gpu, rng):
    hosts = [small(rng, (40, 30)), small(rng, (30, 50))]
    by_hand = lambda xp, a, b: xp.sum(a[:, :, None] * b, axis=1)  # noqa: E731
    check(by_hand, hosts, cpu_or_gpu, kernels=1)
    arrays = [upload(host, cpu_or_gpu) for host in hosts]
    forms = (sw.fuse(lambda a, b: by_hand(sw, a, b)), sw.fuse(lambda a, b: a @ b))
    assert len({sw.explain(form, *arrays)[0]["ir"] for form in forms}) == 1


@pytest.mark.parametrize(
    ("given", "wanted"), [("int8", "int32"), ("uint8", "int64"), ("float16", "float32")]
)
def test_a_wider_dtype_holds_the_sums(device, rng, given, wanted):
    a, b = (rng.integers(100, 128, shape).astype(given) for shape in ((37, 70), (70, 35)))
    result = sw.matmul(upload(a, device), upload(b, device), dtype=wanted)
    assert_same(result, a.astype(wanted) @ b.astype(wanted))


def test_a_narrower_dtype_rounds_the_factors_first():
    a = np.full((1, 1), 1 + 2**-11 - 2**-20, np.float32)
    assert_same(
        sw.matmul(sw.asarray(a), sw.asarray(a), dtype=sw.float16), np.ones((1, 1), np.float16)
    )
    with pytest.raises(TypeError, match="complex"):
        sw.matmul(sw.asarray([1j]), sw.asarray([1j]), dtype=sw.float32)


@pytest.mark.parametrize("dtype", ["float16", "int8"])
@pytest.mark.parametrize(("rows", "order"), [(1, "C"), (3, "C"), (5, "F")])
def test_few_rows_times_large_narrow_weights(device, rng, dtype, rows, order):
    x, w = small(rng, (rows, 1040)), small(rng, (2064, 1040), dtype)
    weights = upload(w, device).T if order == "C" else upload(w.T.copy(), device)
    assert_same(upload(x, device) @ weights, x @ np.float32(w.T), signed_zeros=False)


def test_halves_keep_their_epilogue_on_matrix_units(device, rng):
    for m, k, n in [(72, 80, 96), (67, 45, 51)]:
        hosts = [small(rng, s, "float16") for s in ((m, k), (k, n), (m, n))]
        check(EPILOGUES["residual"], hosts, device, kernels=1)


def expand(w, scales, zeros, bits):
    codes = w if bits == 8 else np.stack([w << 4 >> 4, w >> 4], -1)
    if zeros is None:
        zeros = np.full(scales.shape, 0 if w.dtype == np.int8 else 2 ** (bits - 1))
    grouped = codes.reshape(*scales.shape, -1).astype(float)
    return ((grouped - zeros[..., None]) * scales[..., None]).reshape(len(w), -1)


def check_quantised(rng, device, shape, bits, dtype, place):
    *rows, n, groups, size = shape
    w = rng.integers(256, size=(n, groups * size), dtype=np.uint8).view(pick(rng, ["i1", "u1"]))
    x = rng.normal(size=(*rows, groups * size * 8 // bits)).astype(dtype)
    scales = (rng.normal(size=(n, groups)) / 64).astype(dtype)
    zeros = rng.integers(8, size=(n, groups), dtype=np.uint8) if rng.random() < 0.5 else None
    arrays = [None if each is None else place(each) for each in (x, w, scales, zeros)]
    actual = np.asarray(sw.quantized_matmul(*arrays, bits=bits))
    weights = expand(w, scales, zeros, bits).T
    assert (actual.dtype, actual.shape) == (dtype, (*rows, n))
    bound = (16 if dtype != "float16" else 2) * np.finfo(dtype).eps * (abs(x) @ abs(weights))
    assert np.all(abs(actual - x @ weights) <= bound), (layouts(x, w, scales), device)


@pytest.mark.parametrize("bits", [4, 8])
def test_quantised_weights_of_any_layout(device, rng, bits):
    for _ in range(30 if device.name.startswith("local-") else 1):
        rows = pick(rng, [(), (1,), (3,), (2, 11), (40,)])
        shape = (*rows, *(pick(rng, each) for each in ([1, 7, 50], [1, 3], [1, 5, 16, 40])))
        dtype = pick(rng, ["float16", "float32", "float64"])
        check_quantised(rng, device, shape, bits, dtype, lambda x: scatter(rng, x, device).array)


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize(("rows", "dtype"), [(2, "float32"), (40, "float16")])
def test_large_quantised_weights(cpu_or_gpu, rng, bits, rows, dtype):
    shape = (rows, 4100, 5, 64) if rows == 2 else (rows, 72, 15, 64)
    check_quantised(rng, cpu_or_gpu, shape, bits, dtype, lambda x: upload(x, cpu_or_gpu))


@pytest.mark.parametrize("rows", [1, 4, 20])
@pytest.mark.parametrize("bits", [4, 8])
def test_quantised_weights_are_never_stored_expanded(cpu_or_gpu, rows, bits):
    on = {"device": cpu_or_gpu}
    x, scales = (sw.zeros(s, sw.float32, **on) for s in ((rows, 1024 * 8 // bits), (2048, 8)))
    w = sw.zeros((2048, 1024), sw.uint8, **on)
    assert (
        peak_bytes(cpu_or_gpu, lambda: sw.quantized_matmul(x, w, scales, bits=bits))[1] < w.nbytes
    )


@pytest.mark.parametrize(
    ("shapes", "bits", "message"),
    [
        ([(2, 8), (3, 8), (3, 1)], 5, "4 or 8, not 5"),
        ([(2, 8), (3, 8), (3, 1)], 4, "8 bytes does not hold 8 weights of 4 bits"),
        ([(2, 8), (3, 8), (3, 3)], 8, "3 groups do not divide"),
        ([(2, 8), (3, 8), (2, 1)], 8, r"\(3, 8\) and \(2, 1\): there must be a row"),
        ([(2, 8), (3, 8), (3, 1, 1)], 8, r"\(n, groups\)"),
    ],
)
def test_quantised_sizes_that_do_not_fit(shapes, bits, message):
    arrays = map(sw.zeros, shapes, [sw.float32, sw.int8, sw.float32])
    with pytest.raises(ValueError, match=message):
        sw.quantized_matmul(*arrays, bits=bits)


@pytest.mark.parametrize("count", [1 << 21, (1 << 21) + 5])
@pytest.mark.parametrize("start", [0, 1])
def test_large_arrays_of_narrow_elements(device, rng, count, start):
    """A GPU moves them as vectors, where their addresses allow."""
    a, b = small(rng, count + start, "int8"), small(rng, count + start, "float16")
    x, y = (upload(z, device)[start:] for z in (a, b))
    a, b = a[start:], b[start:]
    assert_same(x - x * x, a - a * a)
    assert_same(y > x, b > a)
    assert_same(sw.where(x > 0, y, 0.5).astype(sw.float32), np.float32(np.where(a > 0, b, 0.5)))
    rows = (slice(count // 64 * 64),)
    for axis in (0, 1):
        assert_same(x[rows].reshape(64, -1).sum(axis), a[rows].reshape(64, -1).sum(axis))
    assert_same(sw.argmax(y), np.argmax(b))


def test_one_scale_and_zero_may_serve_a_row_or_all(rng):
    x, w, scales = small(rng, (3, 8)), rng.integers(256, size=(5, 8), dtype=np.uint8), small(rng, 5)
    arrays = sw.asarray(x), sw.asarray(w)
    by_row = sw.quantized_matmul(*arrays, sw.asarray(scales), sw.asarray(100, sw.uint8))
    assert np.array_equal(by_row, x @ ((w - 100.0) * scales[:, None]).T)
    for_all = sw.quantized_matmul(*arrays, sw.asarray(0.5, sw.float32))
    assert np.array_equal(for_all, x @ ((w - 128.0) * 0.5).T)


def test_many_rows_of_halves_do_not_overflow_in_the_weights(cpu):
    x = sw.full((9, 4), 2.0**-10, sw.float16, device=cpu)
    w, scales = sw.full((2, 4), 64, sw.int8, device=cpu), sw.full(2, 2048, sw.float16, device=cpu)
    assert sw.quantized_matmul(x, w, scales).tolist() == [[512, 512]] * 9
