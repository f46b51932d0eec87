"""Arrays past 2^32 elements and 4 GiB, of which at most two are alive at once.

Element i of the input is i % 251, so an index that has wrapped at 32 bits finds another value. The
results repeat too, and NumPy compares all of each, piece by piece, with one period of a formula.
"""

import math

import numpy as np
import pytest

import stridewise as sw

PERIOD = 251
PIECE = 1 << 24


def counting(count, dtype, device):
    return sw.fuse(lambda: sw.astype(sw.arange(count, device=device) % PERIOD, dtype))()


@pytest.fixture
def x(size, device):
    return counting(size, sw.uint8, device)


def pieces(array, formula, period):
    """Each piece of the flattened array, where it starts, and what the formula says it holds."""
    flat = sw.reshape(array, (-1,), copy=False)
    step = period * max(PIECE // period, 1)
    expected = np.tile(formula(np.arange(period)).astype(array.dtype), step // period)
    for start in range(0, flat.size, step):
        piece = np.asarray(flat[start : min(start + step, flat.size)])
        yield piece, start, expected[: piece.size]


def check(array, formula, period=PERIOD):
    for piece, start, expected in pieces(array, formula, period):
        assert np.array_equal(piece, expected), f"at {start + np.argmax(piece != expected)}"


def as_matrix(x, columns):
    return sw.reshape(x[: x.size // columns * columns], (-1, columns), copy=False)


def total_before(i):
    rest = i % PERIOD
    return i // PERIOD * (PERIOD * (PERIOD - 1) // 2) + rest * (rest - 1) // 2


def landmarks(count):
    """Positions on either side of where 32 bits end, and at both ends."""
    near = [edge + step for edge in (0, 2**31, 2**32, count) for step in (-2, -1, 0, 1)]
    return sorted({i for i in near if 0 <= i < count})


def test_a_size_past_the_limit_is_refused_by_name(device):
    largest = device.properties["max_allocation_bytes"]
    with pytest.raises(MemoryError, match=f"largest allocation on {device.name} is {largest} "):
        sw.zeros(largest + 1, dtype=sw.uint8, device=device)


def test_fill(x):
    x[1:-1] = 7
    check(x[1:-1], lambda i: np.full_like(i, 7))
    assert (int(x[0]), int(x[-1])) == (0, (x.size - 1) % PERIOD)


def test_elementwise(x):
    check(x * 3, lambda i: i * 3)


def test_reversed_and_strided_views(x):
    last = x.size - 1
    check(x[::-1] + 1, lambda i: (last - i) % PERIOD + 1)
    x[::3] += 1
    check(x, lambda i: i % PERIOD + (i % 3 == 0), 3 * PERIOD)


def test_transposed_copy(x):
    rows = math.isqrt(x.size) // PERIOD * PERIOD
    columns = x.size // rows
    matrix = sw.reshape(x[: rows * columns], (rows, columns), copy=False)
    out = sw.empty((columns, rows), dtype=x.dtype, device=x.device)
    out[...] = matrix.T
    check(out, lambda i: (i % rows * columns + i // rows) % PERIOD, rows * PERIOD)


def test_sums(x):
    assert int(sw.sum(x)) == total_before(x.size)
    matrix = as_matrix(x, 4 * PERIOD)
    check(sw.sum(matrix, axis=0), lambda i: i * matrix.shape[0])
    check(
        sw.sum(as_matrix(x, 1000), axis=1), lambda i: np.diff(total_before(1000 * np.r_[i, PERIOD]))
    )


def test_argmax(x):
    for position in reversed(landmarks(x.size)):
        x[position] = 255
        assert int(sw.argmax(x)) == position


def test_a_fusion_over_rows(x):
    less_least = sw.fuse(lambda rows: rows - sw.min(rows, axis=1, keepdims=True))

    def formula(i):
        rows = (i % PERIOD).reshape(-1, 100)
        return (rows - rows.min(axis=1, keepdims=True)).ravel()

    check(less_least(as_matrix(x, 100)), formula, 100 * PERIOD)


def test_softmax(size, device):
    def softmax(xp, rows):
        e = xp.exp((rows - xp.max(rows, axis=1, keepdims=True)) / 64)
        return e / xp.sum(e, axis=1, keepdims=True)

    def formula(i):
        return softmax(np, (i % PERIOD).reshape(-1, 1000)).ravel()

    rows = as_matrix(counting(size // 4, sw.float32, device), 1000)
    result = sw.fuse(lambda rows: softmax(sw, rows))(rows)
    for piece, start, expected in pieces(result, formula, 1000 * PERIOD):
        assert np.abs(piece / expected - 1).max() < 1e-5, f"after {start}"


def test_cumulative_sum(x):
    check(sw.cumulative_sum(x, dtype=sw.uint8), lambda i: total_before(i + 1), 256 * PERIOD)


def test_take_and_put(x):
    drawn = np.random.default_rng(0).integers(x.size, size=100_000)
    positions = np.union1d(landmarks(x.size), drawn)
    indexes = sw.asarray(positions, device=x.device)
    np.testing.assert_array_equal(sw.take(x, indexes), positions % PERIOD)
    x[indexes] = 255
    assert all(int(x[i]) == 255 for i in landmarks(x.size))
    assert int(sw.sum(x)) == total_before(x.size) + np.sum(255 - positions % PERIOD)


@sw.kernel
def add_position(x):
    i = sw.global_id(0)
    x[i] += sw.uint8(i % 3)


def test_kernel(x):
    add_position(x, grid=x.size)
    check(x, lambda i: i % PERIOD + i % 3, 3 * PERIOD)


def test_transfers(size, device):
    there = counting(size, sw.uint8, device).to_device("local-sync")
    check(there, lambda i: i)
    np.asarray(there)[...] += 1
    check(there.to_device(device), lambda i: i + 1)


def test_compressed_zeros_load_by_default(size, device, tmp_path):
    sw.save(
        tmp_path / "x.npz", {"x": sw.broadcast_to(sw.zeros((), sw.uint8), (size,))}, compress=True
    )
    loaded = sw.load(tmp_path / "x.npz", device=device)["x"]
    assert (loaded.shape, bool(sw.any(loaded))) == ((size,), False)


@pytest.mark.parametrize("name", ["x.npy", "x.npz", "x.safetensors"])
def test_save_and_load(size, device, tmp_path, name):
    path = tmp_path / name
    x = counting(size, sw.uint8, device)
    try:
        sw.save(path, x if name == "x.npy" else {"x": x})
        del x
        device.trim()
        loaded = sw.load(path, device=device)
        loaded = loaded if name == "x.npy" else loaded["x"]
        assert loaded.shape == (size,)
        check(loaded, lambda i: i)
    finally:
        path.unlink(missing_ok=True)
