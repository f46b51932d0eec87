"""A cross-section of the ops on the devices of limited_driver.cc. test_tiny_limits.py runs it.

That driver fails any dispatch or allocation that ignores its limits. The values are small whole
numbers, so results are exact in any order of summation.
"""

import os

import numpy as np
import pytest

import stridewise as sw

DEVICES = {"cramped": "limited:0", "narrow": "limited:1", "serial": "limited:2"}
WITHOUT_INT64 = "limited:3"
WITHOUT_WIDE_ATOMICS = "limited:4"
WITHOUT_FLOAT64 = "limited:5"
ON_GPU = not os.environ["STRIDEWISE_TEST_WRAPPED"].startswith("local-")
# A GPU's workgroups hold less, so smaller arrays need as many dispatches.
SHRINK = 8 if ON_GPU else 1


def values(*shape, dtype="float32", high=9):
    return np.random.default_rng(shape).integers(high, size=shape).astype(dtype)


def indexes(count, high):
    return values(count, dtype="int32", high=high)


def centre(xp, x):
    shifted = x - xp.max(x, axis=1, keepdims=True)
    return shifted * xp.sum(shifted, axis=1, keepdims=True)


def nearest(xp, points, centres):
    return xp.argmin(xp.sum(xp.square(points[:, None] - centres), axis=2), axis=1)


def assign(xp, x, where, new):
    x[where] = new
    return x


def add_at(xp, x, where, addends):
    if xp is sw:
        return sw.index_add(x, where, addends)
    np.add.at(x, where, addends)
    return x


def round_trip(xp, x):
    """Conjugating the spectrum reverses the signal."""
    return xp.round(xp.fft.irfft(xp.conj(xp.fft.rfft(x)), x.shape[-1]))


def factor(xp, x):
    """Each step is undone, which leaves x."""
    square = x @ x.T + 400 * xp.eye(len(x), dtype=x.dtype, device=x.device)
    lower, (q, r), (scales, v) = xp.linalg.cholesky(square), xp.linalg.qr(x), xp.linalg.eigh(square)
    solved = xp.linalg.solve(lower, lower @ (q @ r))
    return xp.round((v / scales) @ v.T @ square @ solved) + 0.0


def reverse_in_place(xp, x):
    x[...] = x[::-1] + 1
    return x


# Each is a function of a namespace and arrays, which is fused unless it is among EAGER.
CASES = {
    "map": (lambda xp, x, y: x * y + 1, values(9001), values(9001, high=5)),
    "costly_map": (lambda xp, x: xp.round(xp.exp(xp.log(x + 1))), values(9001)),
    "many_arrays": (lambda xp, *xs: sum(xs), *(values(500, high=n) for n in range(2, 14))),
    "many_axes": (
        lambda xp, x, y: x[::2, ::-1, ::2, 1:, ::2] + y,
        values(4, 3, 6, 5, 14),
        values(3, 1, 4, 1),
    ),
    "short_rows": (lambda xp, x, y: x - y, values(6000, 3), values(3)),
    "square_tiles": (
        lambda xp, x, y: x + y.T,
        values(600 // SHRINK, 300),
        values(300, 600 // SHRINK),
    ),
    "overlap": (reverse_in_place, values(9001)),
    "complex": (lambda xp, x: x * x + 1j, values(5000, dtype="complex64")),
    "concat": (lambda xp, x, y: xp.concat([x, y, x], axis=1), values(70, 90), values(70, 3)),
    "range": (lambda xp, x: x + xp.arange(9000, dtype=x.dtype, device=x.device), values(9000)),
    "total": (lambda xp, x: xp.sum(x), values(200003 // SHRINK)),
    "row_sums": (lambda xp, x: xp.sum(x, axis=1), values(300, 301)),
    "column_maxima": (lambda xp, x: xp.max(x, axis=0), values(700, 300, high=9999)),
    "argmax": (lambda xp, x: xp.argmax(x), values(100003 // SHRINK, high=50000)),
    "rows": (centre, values(40, 100)),
    "long_rows": (centre, values(7, 3000)),
    "nearest": (nearest, values(5000, 4), values(9, 4)),
    "scan": (lambda xp, x: xp.cumulative_sum(x), values(70001 // SHRINK)),
    "scan_of_rows": (lambda xp, x: xp.cumulative_sum(x, axis=1), values(900 // SHRINK, 30)),
    "scan_of_columns": (lambda xp, x: xp.cumulative_sum(x, axis=0), values(900 // SHRINK, 30)),
    "sort": (lambda xp, x: xp.sort(x), values(20011 // SHRINK, high=9999)),
    "argsort_of_rows": (lambda xp, x: xp.argsort(x, stable=True), values(20, 70)),
    "searchsorted": (
        lambda xp, x, y: xp.searchsorted(x, y),
        np.sort(values(999, high=500)),
        values(7000, high=500),
    ),
    "median": (lambda xp, x: xp.median(x), values(3000, high=9999)),
    "nanquantile": (lambda xp, x: xp.nanquantile(x, 0.25, axis=1), values(2, 1503, high=9999)),
    "argpartition": (lambda xp, x: x[xp.argpartition(x, 99)[99:100]], values(3000, high=9999)),
    "histogram": (lambda xp, x: xp.histogram(x, 300)[0], values(9001, high=1201)),
    "weighted_histogram": (
        lambda xp, x, w: xp.histogram(x, 8, weights=w - 3)[0],
        values(5000),
        values(5000, high=7),
    ),
    "bincount": (lambda xp, x: xp.bincount(x), indexes(9001, 70)),
    "digitize": (lambda xp, x, y: xp.digitize(x, y), values(700), np.sort(values(5))[::-1].copy()),
    "nanmax": (lambda xp, x: xp.nanmax(x, axis=1), values(3, 3000, high=9999)),
    "convolve": (lambda xp, x, y: xp.convolve(x, y), values(700), values(300)),
    "einsum": (lambda xp, x, y: xp.einsum("iij,kj->ki", x, y), values(20, 20, 33), values(9, 33)),
    "matmul": (lambda xp, x, y: x @ y, values(400 // SHRINK, 130), values(130, 50)),
    "stacked_matmul": (lambda xp, x, y: x @ y, values(9, 20, 33), values(33, 18)),
    "matrix_vector": (lambda xp, x, y: x @ y, values(300, 500), values(500)),
    "fft": (round_trip, values(3, 1440 // SHRINK)),
    "linalg": (factor, values(7, 5, high=3)),
    "take": (lambda xp, x, i: xp.take(x, i, axis=0), values(50, 7), indexes(4000, 50)),
    "assign": (assign, values(300), indexes(1200, 300), values(1200)),
    "add_at": (add_at, values(300), indexes(600, 300), values(600)),
    "mask": (lambda xp, x: x[x > 6], values(3011)),
    "nonzero": (lambda xp, x: xp.nonzero(x)[1], values(30, 70, high=2)),
    "unique": (lambda xp, x: xp.unique_counts(x).counts, values(900, high=99)),
    "int8": (lambda xp, x: x * x - 3, values(20001, dtype="int8")),
    "float16": (lambda xp, x: x * x, values(20001, dtype="float16")),
    "int64": (lambda xp, x: xp.sum(x << 40), values(9001, dtype="int64")),
    "float64": (lambda xp, x: xp.sort(x + 2.0**-40), values(3001, dtype="float64")),
}
EAGER = {"mask", "nonzero", "unique", "bincount"}
REFUSALS = {
    # These keep bools in memory.
    **{("narrow", name): "cannot compute with uint8" for name in EAGER - {"bincount"}},
    ("narrow", "int8"): "cannot compute with int8",
    ("narrow", "float16"): "uint16.*kernels hold float16 and bfloat16 in it",
    ("narrow", "int64"): "cannot compute with int64",
    ("narrow", "float64"): "cannot compute with float64",
}


# Only where work-items cooperate does it matter that a workgroup has just one.
SERIAL = ["square_tiles", "total", "rows", "scan", "sort", "median", "matmul"]


@pytest.mark.parametrize(
    ("kind", "name"),
    [(kind, name) for kind in DEVICES for name in (SERIAL if kind == "serial" else CASES)],
)
def test_op(kind, name):
    function, *arrays = CASES[name]

    def compute(*arguments):
        return function(sw, *arguments)

    def run():
        arguments = [sw.asarray(x, device=DEVICES[kind], copy=True) for x in arrays]
        return np.asarray((compute if name in EAGER else sw.fuse(compute))(*arguments))

    if (kind, name) in REFUSALS:
        with pytest.raises(NotImplementedError, match=REFUSALS[kind, name]):
            run()
    else:
        np.testing.assert_array_equal(run(), function(np, *(x.copy() for x in arrays)))


@pytest.mark.parametrize("grid", [(9001,), (70, 93), (9, 20, 41)])
@pytest.mark.parametrize("kind", DEVICES)
def test_each_work_item_of_a_kernel_runs_once(kind, grid):
    ids = [f"sw.global_id({axis})" for axis in range(len(grid))]
    number = " + ".join(f"{id} * {100**axis}" for axis, id in enumerate(ids))
    out = sw.ones(grid, dtype=sw.int32, device=DEVICES[kind])
    sw.kernel(f"def f(out):\n  out[{', '.join(ids)}] += {number}")(out, grid=grid)
    expected = 1 + sum(100**axis * id for axis, id in enumerate(np.indices(grid)))
    np.testing.assert_array_equal(out, expected)


@sw.kernel
def reverse_within_groups(x, out):
    tile = sw.local_array(sw.local_size(0), x.dtype)
    tile[sw.local_id(0)] = x[sw.global_id(0)]
    sw.barrier()
    out[sw.global_id(0)] = tile[sw.local_size(0) - 1 - sw.local_id(0)] + x.dtype(sw.group_id(0))


@pytest.mark.parametrize("workgroup", [None, 16])
def test_workgroups_keep_their_numbers_across_dispatches(workgroup):
    x = values(1600)
    array = sw.asarray(x, device=DEVICES["cramped"], copy=True)
    out = sw.empty_like(array)
    reverse_within_groups(array, out, grid=x.size, workgroup=workgroup)
    expected = x.reshape(100, 16)[:, ::-1] + np.arange(100)[:, None]
    np.testing.assert_array_equal(out, expected.ravel())


def test_a_kernel_that_needs_too_much_names_the_limit():
    x = sw.zeros(64, dtype=sw.float32, device=DEVICES["cramped"])
    with pytest.raises(NotImplementedError, match="limit of 24 work-items"):
        reverse_within_groups(x, x, grid=64, workgroup=32)

    # A host function brings its own local memory, up to the language's limit.
    count, words = (300, "1200 bytes .* 1024") if ON_GPU else (300_000, "1048576")
    hoard = sw.kernel(f"def f(x):\n  a = sw.local_array({count}, x.dtype)\n  x[0] = a[int(x[1])]")
    with pytest.raises(NotImplementedError if ON_GPU else ValueError, match=words):
        hoard(x, grid=1)

    names = [f"x{i}" for i in range(9)]
    gather = sw.kernel(f"def f({', '.join(names)}):\n  x0[0] = {'[0] + '.join(names)}[0]")
    with pytest.raises(
        NotImplementedError, match="the 64 bytes of arguments on limited:0 have room for 8"
    ):
        gather(*(sw.zeros_like(x) for _ in names), grid=1)


def test_the_largest_allocation_works_and_a_larger_one_names_the_limit():
    device = DEVICES["cramped"]
    x = values(1 << 20, dtype="uint8")
    array = sw.asarray(x, device=device, copy=True)
    np.testing.assert_array_equal(array[::-1] + 1, x[::-1] + 1)
    for too_large in (
        lambda: sw.asarray(values(x.size + 1, dtype="uint8"), device=device, copy=True),
        lambda: sw.astype(array, sw.int16),
    ):
        with pytest.raises(MemoryError, match=f"largest allocation on {device} is 1048576 bytes"):
            too_large()


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "int64", "float64"])
def test_a_dtype_that_the_device_lacks_can_still_be_moved(dtype):
    x = values(7, 143, dtype=dtype)
    array = sw.asarray(x, device="local-task").to_device(DEVICES["narrow"])
    np.testing.assert_array_equal(array.to_device(DEVICES["cramped"]), x, strict=True)


@pytest.mark.parametrize("name", ["assign", "add_at"])
def test_writes_through_indexes_need_no_int64(name):
    function, *arrays = CASES[name]
    arguments = [sw.asarray(x, device=WITHOUT_INT64, copy=True) for x in arrays]
    np.testing.assert_array_equal(
        function(sw, *arguments), function(np, *(x.copy() for x in arrays))
    )


def test_floats_meet_wide_integers_without_float64():
    def normalise(x):
        x /= (x > 3).sum()
        return x * (x > 0).sum(dtype="int32")

    expected = values(20)
    x = sw.asarray(expected, device=WITHOUT_FLOAT64, copy=True)
    result, wanted = normalise(x), normalise(expected)
    np.testing.assert_allclose(x, expected, rtol=3e-7, strict=True)
    np.testing.assert_allclose(result, wanted.astype("f4"), rtol=5e-7, strict=True)
    assert not sw.can_cast(x.astype(sw.int32), sw.float32)


def test_a_generator_that_was_exported_on_the_cpu_needs_no_wide_atomics(tmp_path):
    path, rng = tmp_path / "draw.stridewise", sw.random.default_rng(7, device="local-task")
    sw.save(path, sw.export(lambda: rng.integers(1000, size=4)))
    draw = sw.load(path, device=WITHOUT_WIDE_ATOMICS)
    for _ in range(2):
        assert draw().tolist() == rng.integers(1000, size=4).tolist()


def test_indexes_past_32_bits_are_refused_without_int64():
    ones = sw.broadcast_to(sw.ones((), dtype=sw.float32, device=DEVICES["narrow"]), (1 << 32,))
    with pytest.raises(NotImplementedError, match="cannot compute with int64"):
        sw.argmax(ones)


def test_a_saved_program_keeps_its_dtypes_or_names_the_one_that_is_missing(tmp_path):
    path, narrow = tmp_path / "a.stridewise", DEVICES["narrow"]
    spec, x = sw.Spec(("n",), sw.float32), values(20)
    sw.save(path, sw.export(sw.argmax, spec, device=narrow))
    place = sw.load(path, device="local-task")(x)
    np.testing.assert_array_equal(place, np.int32(x.argmax()), strict=True)
    sw.save(path, sw.export(sw.argmax, spec, device="local-task"))
    with pytest.raises(NotImplementedError, match=f"computes int64, which {narrow} lacks"):
        sw.load(path, device=narrow)
