"""Reads and writes through integer arrays and masks, against NumPy."""

import contextlib
import threading

import numpy as np
import pytest

import stridewise as sw
from queue_support import held
from support import (
    Counters,
    assert_same,
    peak_bytes,
    pick,
    random_shape,
    random_twin,
    scatter,
    upload,
)

DTYPES = ["bool", "int8", "uint16", "float16", "float32", "int64", "complex64", "complex128"]
# Around vectors, workgroups, blocks of lanes and the passes of scans and sorts.
LENGTHS = [1, 2, 7, 255, 256, 257, 1023, 1025, 4097, 70001]


def random_indices(rng, shape, extent):
    dtype = pick(rng, ["int64", "int64", "int32", "int16", "uint16", "uint64"])
    return rng.integers(0 if dtype[0] == "u" else -extent, extent, shape).astype(dtype)


def random_index(rng, shape):
    """At least one integer array or mask among other items; the arrays broadcast together."""
    common = random_shape(rng)[:2]
    uses_mask = rng.random() < 0.4
    chosen, items, axis = rng.integers(len(shape)), [], 0
    while axis < len(shape):
        kind = "array" if axis == chosen else pick(rng, ["array", "slice", "slice", "integer"])
        if kind == "array" and uses_mask and axis == chosen:
            rank = rng.integers(1, len(shape) - axis + 1)
            items.append(rng.random(shape[axis : axis + rank]) < pick(rng, [0, 0.1, 0.5, 1]))
            axis += rank - 1
        elif kind == "array" and not uses_mask:
            own = tuple(n if rng.random() < 0.7 else 1 for n in common)
            items.append(random_indices(rng, tuple(min(n, 9) for n in own), shape[axis]))
        elif kind == "integer":
            items.append(int(rng.integers(-shape[axis], shape[axis])))
        else:
            items.append(pick(rng, [slice(None), slice(None, None, -1), slice(1, None, 2)]))
        if rng.random() < 0.1:
            items.append(None)
        axis += 1
    return tuple(items)


def on_device(rng, index, device):
    return tuple(
        scatter(rng, item, device).array if isinstance(item, np.ndarray) else item for item in index
    )


def test_reads(device, rng, rounds):
    for _ in rounds(14):
        x = random_twin(rng, random_shape(rng, 1), pick(rng, DTYPES), device)
        index = random_index(rng, x.host.shape)
        assert_same(x.array[on_device(rng, index, device)], x.host[index], str(index))


def test_writes_leave_the_last_value_and_all_else_as_it_was(device, rng, rounds):
    for _ in rounds(12):
        dtype = pick(rng, DTYPES)
        x = random_twin(rng, random_shape(rng, 1), dtype, device)
        index = random_index(rng, x.host.shape)
        shape = x.host[index].shape
        values = random_twin(rng, shape[pick(rng, [0, 0, 1, len(shape)]) :], dtype, device)
        x.array[on_device(rng, index, device)] = values.array
        # NumPy leaves the last value only where it walks the values in row-major order.
        places = np.arange(x.host.size).reshape(x.host.shape)[index].ravel()
        flat = x.host.flatten()
        flat[places] = np.broadcast_to(values.host, shape).flatten()
        x.host[...] = flat.reshape(x.host.shape)
        x.assert_same_bytes()


@pytest.mark.parametrize("length", LENGTHS)
def test_lengths(length, device, rng):
    x = rng.normal(size=length).astype("float32")
    indices = rng.integers(-length, length, length)
    mask = x > 0.3
    array, chosen = upload(x, device), upload(indices, device)
    assert_same(array[chosen], x[indices])
    assert_same(array[array > 0.3], x[mask])
    array[chosen] = sw.arange(length, dtype=sw.float32, device=device)
    x[indices] = np.arange(length, dtype="float32")
    assert_same(array, x)
    array[upload(mask, device)] = upload(-x[mask], device)
    x[mask] = -x[mask]
    assert_same(array, x)


@pytest.mark.parametrize("length", [31, 32, 33, 1000])
def test_a_mask_at_any_offset_with_any_bytes_for_true(length, cpu_or_gpu, rng):
    flags = rng.choice(np.uint8([0, 0, 1, 2, 128, 255]), length + 5)
    x = rng.normal(size=(length, 3)).astype("float32")
    masks, rows = upload(flags, cpu_or_gpu).view(sw.bool), upload(x, cpu_or_gpu)
    for start in (0, 1, 4):
        mask, expected = masks[start : start + length], flags[start : start + length] != 0
        assert_same(sw.nonzero(mask)[0], np.flatnonzero(expected))
        assert_same(rows[mask], x[expected])


def test_a_few_writes_into_a_long_array(device, rng):
    x = np.zeros(1_000_000, "int32")
    indices = rng.choice(rng.integers(-x.size, x.size, 300), 3000)
    array = upload(x, device)
    array[upload(indices, device)] = sw.arange(3000, dtype=sw.int32, device=device)
    x[indices] = np.arange(3000)
    assert_same(array, x)


def test_a_write_reads_its_values_first(device, rng):
    x = rng.integers(3000, size=3000)
    order = rng.permutation(3000)
    array = upload(x, device)
    array[upload(order, device)] = array
    x[order] = x.copy()
    assert_same(array, x)
    sw.take(array, array, out=array)
    x = x[x]
    assert_same(array, x)
    array[array] = 7
    x[x.copy()] = 7
    assert_same(array, x)


def test_masks_of_rank_zero_and_without_elements(device):
    x = np.arange(6).reshape(2, 3)
    array = upload(x, device)
    for mask in (np.array(True), np.array(False), np.zeros((2, 0), bool), np.zeros(0, bool)):
        assert_same(array[upload(mask, device)], x[mask])
    assert_same(array[:0][upload(np.zeros(0, int), device)], x[:0][[]])
    array[upload(np.zeros(0, int), device)] = array[:0]
    assert_same(array, x)


def test_take(device, rng, rounds):
    for _ in rounds(5):
        x = random_twin(rng, random_shape(rng, 1), pick(rng, DTYPES), device)
        axis = pick(rng, [None, -1, 0, x.host.ndim // 2])
        extent = x.host.size if axis is None else x.host.shape[axis]
        indices = rng.integers(-extent, extent, pick(rng, [(), (0,), (5,), (2, 3)]))
        taken = sw.take(x.array, upload(indices, device), axis=axis)
        assert_same(taken, np.take(x.host, indices, axis))


def test_take_along_axis(device, rng, rounds):
    for _ in rounds(5):
        x = random_twin(rng, random_shape(rng, 1), pick(rng, DTYPES), device)
        axis = int(rng.integers(x.host.ndim))
        shape = [pick(rng, [n, n, 1]) for n in x.host.shape]
        shape[axis] = pick(rng, [0, 1, 4, 33])
        indices = rng.integers(-x.host.shape[axis], x.host.shape[axis], shape)
        taken = sw.take_along_axis(x.array, scatter(rng, indices, device).array, axis=axis)
        assert_same(taken, np.take_along_axis(x.host, indices, axis))


def test_index_add(device, rng, rounds):
    for _ in rounds(5):
        dtype = pick(rng, DTYPES)
        shape = random_shape(rng, 1)[:3]
        # Small whole numbers, whose sums are exact in any order.
        x = scatter(rng, rng.integers(5, size=shape).astype(dtype), device)
        axis = int(rng.integers(len(shape)))
        indices = random_indices(rng, pick(rng, [(), (0,), (40,), (3, 5)]), shape[axis])
        index = (*[slice(None)] * axis, indices)
        values = rng.integers(5, size=x.host[index].shape[pick(rng, [0, 0, 1]) :]).astype(dtype)
        sw.index_add(x.array, upload(indices, device), scatter(rng, values, device).array, axis)
        np.add.at(x.host, index, np.broadcast_to(values, x.host[index].shape))
        x.assert_same_bytes()


def test_sums_by_place_whose_signs_cancel(cpu_or_gpu):
    terms = [[1e308, -1e308, 1e308, -1e308], [2**52, 1, -(2**52), 2], [np.inf, 1, -5, 2]]
    terms += [[np.inf, 1, -np.inf, 2], [1, np.nan, -2, 0], [-1e-300, -np.inf, 3, 0]]
    places = upload(np.arange(24) // 4, cpu_or_gpu)
    values = upload(np.ravel(terms), cpu_or_gpu)
    added = sw.index_add(sw.zeros(6, sw.float64, device=cpu_or_gpu), places, values)
    for sums in (added, sw.bincount(places, values)):
        np.testing.assert_array_equal(sums, [0, 3, np.inf, np.nan, np.nan, -np.inf])


def test_adding_rows_takes_no_table_far_larger_than_they_are(cpu_or_gpu):
    x = sw.zeros((1024, 512), sw.float32, device=cpu_or_gpu)
    rows, values = sw.arange(1024, device=cpu_or_gpu), x + 1
    assert peak_bytes(cpu_or_gpu, lambda: sw.index_add(x, rows, values))[1] < 4 * x.nbytes


def test_index_add_is_accurate_and_repeatable(device, rng):
    indices = rng.integers(3, size=300_001)
    values = rng.random(indices.size, "float32")
    chosen, addends = upload(indices, device), upload(values, device)
    sums = [sw.index_add(sw.zeros(4, "float32", device=device), chosen, addends) for _ in range(2)]
    np.testing.assert_allclose(np.asarray(sums[0]), np.bincount(indices, values, 4), rtol=1e-6)
    assert_same(*sums)
    ones = sw.index_add(
        sw.zeros(1, "float16", device=device), sw.zeros(4096, "int64", device=device), 1
    )
    assert ones.tolist() == [4096]


@pytest.mark.parametrize(
    ("index", "dtype"), [(5, "int64"), (-6, "int8"), (2**32, "int64"), (2**64 - 1, "uint64")]
)
def test_an_index_out_of_range_is_an_error_once_and_nothing_is_written(index, dtype, device):
    x = np.arange(5.0)
    array = upload(x, device)
    indices = upload(np.array([0] * 2000 + [index, 1], dtype), device)
    values = sw.ones(2002, device=device)
    message = f"index {index} is outside axis 0, of length 5"
    for call in (
        lambda: np.asarray(array[indices]),
        lambda: np.asarray(sw.sum(sw.take_along_axis(array, indices) + 1)),
        lambda: (array[indices], sw.synchronize(device)),
        lambda: np.asarray(sw.index_put(array, [indices], values)),
        lambda: (sw.index_add(array, indices, values), sw.synchronize(device)),
    ):
        with pytest.raises(IndexError, match=message):
            call()
        sw.synchronize(device)
        assert_same(array, x)


@pytest.mark.drivers("vulkan")
def test_a_result_that_is_complete_before_its_check_is_spoilt_too(device):
    nans = sw.full(3, sw.nan, device=device)
    for position in (sw.nanargmax, sw.fuse(sw.nanargmin)):
        result = position(nans)
        for _ in range(2):
            with pytest.raises(ValueError, match="nothing but NaNs"):
                result.tolist()


def test_a_bad_index_spoils_new_results_and_nothing_else(device):
    array, other = sw.ones(5, device=device), sw.zeros(8, device=device)
    results = []

    def go_wrong():
        """The CPU fails at the first call, and a GPU only at the wait."""
        results.append(array[[9]])
        results.append(results[0] * 2)
        array[[7]] += 1
        sw.take(array, sw.asarray([0, 6], device=device), out=other[:2])
        sw.synchronize(device)

    at_once = device.name.startswith("local-")
    with pytest.raises(IndexError, match="index: index 9" + ("" if at_once else ".*7.*take: .*6")):
        go_wrong()
    assert len(results) == (0 if at_once else 2)
    for result in results:
        with pytest.raises(IndexError, match="index 9"):
            np.asarray(result)
    assert (array * 2).tolist() == [2] * 5
    assert other[2:].tolist() == [0] * 6


def test_indices_that_another_thread_changes_stay_within_the_array(cpu):
    memory, indices = np.zeros(2000), np.zeros(20_000, np.int64)
    target, shared = (sw.from_dlpack(x, device=cpu) for x in (memory[:1000], indices))
    done = threading.Event()

    def meddle():
        while not done.is_set():
            indices.fill(1500)
            indices.fill(0)

    thread = threading.Thread(target=meddle)
    thread.start()
    try:
        for _ in range(300):
            with contextlib.suppress(IndexError):
                target[shared] = 1.0
    finally:
        done.set()
        thread.join()
    assert not memory[1000:].any()


def test_bad_indices(device):
    x = sw.zeros((2, 3), device=device)
    integers = sw.zeros(3, "int64", device=device)
    for index, message in [
        (x[0], "integers or bools, not float64"),
        (integers > 0, r"mask of shape \(3,\) does not fit axis 0"),
        ((integers, integers[:2]), "cannot be broadcast"),
    ]:
        with pytest.raises(IndexError, match=message):
            x[index]
    with pytest.raises(IndexError, match="too many indices"):
        sw.index(x, [None, None, integers])
    with pytest.raises(IndexError, match="length 0"):
        x[:0][integers]
    with pytest.raises(TypeError, match="take real or abs"):
        integers[integers] = x[0] * 1j
    with pytest.raises(ValueError, match="broadcast"):
        x[x == 0] = x[0]
    with pytest.raises(ValueError, match="overlaps itself"):
        sw.broadcast_to(x[0], (2, 3))[integers] = 1


def test_in_a_fused_function(device, rng):
    def step(xp, table, rows, totals):
        picked = table[rows] * 2
        picked[picked < 0] = 0
        table[rows] = picked[::-1]
        (np.add.at if xp is np else sw.index_add)(totals, rows, picked[:, 0])
        return xp.sum(table[rows, :], axis=1)

    arguments = rng.integers(-9, 9, (50, 33)), rng.integers(50, size=70), np.zeros(50, int)
    arrays = [upload(x, device) for x in arguments]
    assert_same(sw.fuse(lambda *a: step(sw, *a))(*arrays), step(np, *arguments))
    for array, x in zip(arrays, arguments, strict=True):
        assert_same(array, x)
    with pytest.raises(RuntimeError, match="depends on the values"):
        sw.fuse(lambda x: x[x > 0])(arrays[0])


def test_a_gather_is_computed_where_it_is_used(device):
    table = sw.ones((100, 1000), device=device)
    rows = sw.zeros(5000, "int64", device=device)
    total = sw.fuse(lambda table, rows: sw.sum(table[rows], axis=1))
    counters = Counters(device)
    assert_same(total(table, rows), np.full(5000, 1000.0))
    assert counters["allocated_bytes"] < table.nbytes


@pytest.mark.drivers("vulkan", "opencl", "level-zero", "cuda")
def test_two_faults_that_share_recycled_memory_spoil_both_results(device):
    source, small = (
        sw.arange(8, dtype=sw.float32, device=device),
        sw.ones(1, sw.float32, device=device),
    )
    good, bad = (sw.full(1000, index, sw.int32, device=device) for index in (1, 99))

    def start_a_batch():
        for _ in range(70):
            sw.negative(small, out=small)

    def compute(indexes):
        first = sw.take(source, indexes)
        start_a_batch()
        second = sw.take(source, indexes) + 1  # Its temporary goes back to the pool,
        later = first + 100  # and is reused here.
        start_a_batch()
        return first, second, later

    assert [x.tolist()[0] for x in compute(good)] == [1, 2, 101]
    with held(device):
        results = compute(bad)
    with pytest.raises(IndexError):
        sw.synchronize(device)
    for result in results:
        with pytest.raises(IndexError):
            result.tolist()
