"""take_window and put_window, and indexes of rank 0, against NumPy."""

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, pick, random_shape, random_twin, upload

DTYPES = ["bool", "int8", "float16", "float32", "int64", "complex128"]


def random_window(rng, shape, device):
    """The arguments after x, but for the size; and the positions that they stand for."""
    axis = int(rng.integers(-len(shape), len(shape)))
    extent, wrap = shape[axis], bool(rng.random() < 0.5)
    size = int(rng.integers((pick(rng, [1, 1, 3]) if wrap else 1) * extent + 1))
    start = int(rng.integers(-3 * extent, 3 * extent) if wrap else rng.integers(extent - size + 1))
    positions = (start + np.arange(size)) % extent
    dtype = pick(rng, [None, "int64", "int16", *(["uint64", "uint16"] if start >= 0 else [])])
    given = start if dtype is None else upload(np.array(start, dtype), device)
    return given, axis, wrap, positions


def test_reads(device, rng, rounds):
    for _ in rounds(6):
        x = random_twin(rng, random_shape(rng, 1), pick(rng, DTYPES), device)
        start, axis, wrap, positions = random_window(rng, x.host.shape, device)
        window = sw.take_window(x.array, start, len(positions), axis, wrap=wrap)
        assert_same(window, np.take(x.host, positions, axis))
        window[...] = sw.zeros_like(window)  # It is a copy.
        x.assert_same_bytes()


def test_writes(device, rng, rounds):
    for _ in rounds(6):
        x = random_twin(rng, random_shape(rng, 1), pick(rng, DTYPES), device)
        start, axis, wrap, positions = random_window(rng, x.host.shape, device)
        shape = [pick(rng, [extent, extent, 1]) for extent in x.host.shape]
        shape[axis] = len(positions)
        values = random_twin(rng, tuple(shape), x.host.dtype, device)
        result = sw.put_window(x.array, start, values.array, axis, wrap=wrap)
        for k, position in enumerate(positions):
            np.moveaxis(x.host, axis, 0)[position] = np.moveaxis(values.host, axis, 0)[k]
        x.assert_same_bytes()
        assert_same(result, x.host)


def test_values_without_the_axis_fill_one_position(cpu_or_gpu):
    x, one = sw.zeros((3, 2), "int32", device=cpu_or_gpu), sw.asarray(1, device=cpu_or_gpu)
    sw.put_window(x, one, 7)
    sw.put_window(x, one + 1, sw.asarray([8, 9], "int32", device=cpu_or_gpu))
    assert x.tolist() == [[0, 0], [7, 7], [8, 9]]


@pytest.mark.parametrize("fuse", [lambda body: body, sw.fuse], ids=["eager", "fused"])
def test_a_write_reads_its_start_and_values_first(cpu_or_gpu, fuse):
    def shift(x):
        sw.put_window(x, x[2, ...], x[:3000])
        sw.put_window(x, x[0, ...] + 1, sw.take_window(x, x[0, ...], 3000) + 1)

    expected = np.arange(4000)
    x = upload(expected, cpu_or_gpu)
    fuse(shift)(x)
    expected[2:3002] = expected[:3000].copy()
    expected[1:3001] = expected[:3000] + 1
    assert_same(x, expected)


@pytest.mark.parametrize(
    ("start", "dtype"), [(-1, "int8"), (4, "int64"), (2**32, "int64"), (2**64 - 1, "uint64")]
)
def test_a_window_that_does_not_fit_is_named_and_writes_nothing(cpu_or_gpu, start, dtype):
    x = sw.zeros((2, 6), device=cpu_or_gpu)
    values = sw.ones((2, 3), device=cpu_or_gpu)
    message = f"a window of 3 from {start} does not fit axis 1, of length 6"
    for given in (start, upload(np.array(start, dtype), cpu_or_gpu)):
        with pytest.raises(IndexError, match="take_window: " + message):
            sw.take_window(x, given, 3, -1).tolist()
        with pytest.raises(IndexError, match="put_window: " + message):
            sw.put_window(x, given, values, 1).tolist()
        assert not sw.any(x)


def test_the_extreme_starts_wrap(cpu_or_gpu):
    x = sw.arange(7, device=cpu_or_gpu)
    for start in (np.int64(-(2**63)), np.int64(2**63 - 1), np.uint64(2**64 - 1)):
        expected = [(int(start) + k) % 7 for k in range(3)]
        assert sw.take_window(x, int(start), 3, wrap=True).tolist() == expected
        assert sw.take_window(x, start, 3, wrap=True).tolist() == expected


def test_bad_arguments():
    x = sw.zeros((4, 2))
    for call, error, message in [
        (
            lambda: sw.take_window(x, 0, 5),
            IndexError,
            "window of 5 does not fit axis 0",
        ),
        (lambda: sw.take_window(x[:0], 0, 1, wrap=True), IndexError, "of length 0"),
        (lambda: sw.take_window(x[:, :0], sw.asarray(4), 1), IndexError, "from 4"),
        (lambda: sw.take_window(x, 0, -1), ValueError, "size -1"),
        (lambda: sw.take_window(x, 0, 2**62, wrap=True), ValueError, "too large"),
        (lambda: sw.take_window(x, 0, 1, 2), IndexError, "axis 2"),
        (lambda: sw.take_window(x, 1.0, 1), TypeError, "start must be an integer, not a float"),
        (lambda: sw.take_window(x, sw.asarray([1]), 1), TypeError, r"one integer.*\(1,\)"),
        (lambda: sw.take_window(x, x[0, 0], 1), TypeError, "one integer.*float64"),
        (lambda: sw.put_window(x, 0, sw.ones((2, 3))), ValueError, "broadcast"),
        (lambda: sw.put_window(x, 0, 1j), TypeError, "take real or abs"),
        (lambda: sw.put_window(sw.broadcast_to(x, (2, 4, 2)), 0, 1), ValueError, "overlaps itself"),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert sw.take_window(x[:0], sw.asarray(3), 0, wrap=True).shape == (0, 2)


def test_a_ring_buffer_takes_one_trace_and_no_check(cpu_or_gpu):
    @sw.fuse
    def push(ring, position, values):
        sw.put_window(ring, position, values * 2, wrap=True)
        position += len(values)
        return sw.sum(sw.take_window(ring, position - 4, 4, wrap=True))

    ring, position = sw.zeros(5, device=cpu_or_gpu), sw.asarray(0, device=cpu_or_gpu)
    history = [0.0]
    for step in range(6):
        values = np.arange(3.0) + 10 * step
        history.extend(values * 2)
        assert push(ring, position, upload(values, cpu_or_gpu)).item() == sum(history[-4:])
    assert push.cache_info().traces == 1


def put_twice(x, y, i):
    sw.put_window(x, i, y[:2] * 2)
    sw.put_window(y, i, x[:2] + 1)


def add_to_row(x, y, i):
    x[i] += y[0]


def set_element(x, y, i):
    x[i, i + 1] = 3.0


@pytest.mark.parametrize(
    ("body", "kernels"),
    [
        (lambda x, y, i: sw.exp(sw.take_window(x, i + 1, 3)) * 2, 2),
        (lambda x, y, i: sw.sum(sw.take_window(x, i, 3, wrap=True), axis=1), 1),
        (lambda x, y, i: x[i] * y[i], 2),
        (put_twice, 3),
        (add_to_row, 4),
        (set_element, 2),
    ],
    ids=["read", "wrapped", "two reads", "two writes", "update", "two axes"],
)
def test_all_checks_of_one_position_take_one_kernel(cpu_or_gpu, body, kernels):
    x, y = (sw.ones((8, 16), device=cpu_or_gpu) for _ in range(2))
    assert len(sw.explain(body, x, y, sw.asarray(1, device=cpu_or_gpu))) == kernels


def test_a_position_is_checked_again_once_it_has_changed(cpu_or_gpu):
    @sw.fuse
    def walk(x, i, step):
        x[i] = 1.0
        step += 3
        x[i] = 2.0

    x, i = sw.zeros(4, device=cpu_or_gpu), sw.asarray([1, 0], device=cpu_or_gpu)
    with pytest.raises(IndexError, match="index 4 is outside"):
        (walk(x, i[0, ...], i), sw.synchronize(cpu_or_gpu))
    assert x.tolist() == [0, 1, 0, 0]


def test_a_slice_with_a_traced_bound_points_to_windows():
    x, i = sw.arange(9), sw.asarray(2)
    assert x[i : i + 3].tolist() == [2, 3, 4]
    with pytest.raises(RuntimeError, match="take_window"):
        sw.fuse(lambda x, i: x[i : i + 3])(x, i)
