"""Rearranging, joining, rolling and padding, against NumPy on random layouts."""

import itertools

import numpy as np
import pytest

import stridewise as sw
from support import (
    DTYPES,
    STORAGE_DTYPES,
    Counters,
    assert_same,
    layouts,
    pick,
    random_shape,
    random_twin,
    random_values,
    upload,
)

NAMES = [*DTYPES, *STORAGE_DTYPES]
MODES = ["constant", "edge", "reflect", "symmetric", "wrap"]


def some_axes(rng, rank, count=None):
    count = rng.integers(rank + 1) if count is None else count
    return tuple(int(axis - rank * rng.integers(2)) for axis in rng.permutation(rank)[:count])


def any_twin(rng, device, min_rank=0):
    return random_twin(rng, random_shape(rng, min_rank), pick(rng, NAMES), device)


def random_view(rng, shape):
    """A function of a namespace and an array of that shape."""
    rank = len(shape)
    axes = some_axes(rng, rank)
    places, new = some_axes(rng, rank, len(axes)), some_axes(rng, rank + 2, 2)
    index = rng.integers(shape[-2])
    return pick(
        rng,
        [
            lambda xp, x: xp.flip(x),
            lambda xp, x: xp.flip(x, axis=axes),
            lambda xp, x: xp.moveaxis(x, axes, places),
            lambda xp, x: xp.expand_dims(x, axis=new),
            lambda xp, x: xp.squeeze(xp.expand_dims(x, axis=new), axis=new[0]),
            lambda xp, x: xp.squeeze(x[:1, None]),
            lambda xp, x: xp.matrix_transpose(x),
            lambda xp, x: xp.unstack(x, axis=-2)[index],
        ],
    )


def test_views_share_memory(cpu, rng):
    for _ in range(200):
        twin = any_twin(rng, cpu, min_rank=2)
        view = random_view(rng, twin.host.shape)
        actual, expected = view(sw, twin.array), view(np, twin.host)
        assert_same(actual, expected)
        expected[...] = random_values(rng, expected.shape, expected.dtype)
        actual[...] = upload(expected, cpu)
        twin.assert_same_bytes()


def test_views_run_nothing_and_fuse(cpu, rng):
    twin = random_twin(rng, (4, 5, 6), "int32", cpu)
    views = [random_view(rng, (4, 5, 6)) for _ in range(12)]
    counters = Counters(cpu)
    for view in views:
        view(sw, twin.array)
    assert counters["dispatches"] == 0
    results = sw.fuse(lambda x: [view(sw, x + 1) for view in views])(twin.array)
    for view, actual in zip(views, results, strict=True):
        assert_same(actual, view(np, twin.host + 1))


def test_broadcast_arrays(cpu, rng):
    twins = [random_twin(rng, shape, "int16", cpu) for shape in [(3, 1), (4,), (), (2, 1, 1)]]
    actual = sw.broadcast_arrays(*(twin.array for twin in twins))
    for view, wanted in zip(actual, np.broadcast_arrays(*(t.host for t in twins)), strict=True):
        assert_same(view, wanted)
    assert sw.broadcast_arrays() == ()


def test_concat_and_stack(cpu, rng):
    for _ in range(24):
        shape = random_shape(rng, min_rank=1)
        axis = int(rng.integers(-len(shape), len(shape)))
        dtypes = [pick(rng, NAMES) for _ in range(rng.integers(1, 4))]
        twins = [random_twin(rng, shape, dtype, cpu) for dtype in dtypes]
        arrays, hosts = [twin.array for twin in twins], [twin.host for twin in twins]
        assert_same(sw.stack(arrays, axis=axis), np.stack(hosts, axis))
        part = (slice(None),) * (axis % len(shape)) + (slice(int(rng.integers(3))),)
        arrays[0], hosts[0] = arrays[0][part], hosts[0][part]
        assert_same(sw.concat(arrays, axis=axis), np.concat(hosts, axis), layouts(*arrays))
        assert_same(sw.concat(arrays, axis=None), np.concat(hosts, None), layouts(*arrays))


def test_concat_of_thousands_of_pieces(device):
    x = np.arange(6000).reshape(3000, 2)
    rows = sw.unstack(upload(x, device))
    assert_same(sw.concat(rows[::-1]), x[::-1].ravel())
    assert_same(sw.stack(rows, axis=1), x.T)


def test_results_may_overwrite_their_inputs(cpu):
    x = np.arange(5000)
    array = upload(x, cpu)
    sw.concat([array[1234:], array[:1234]], out=array)
    assert_same(array, np.roll(x, -1234))
    sw.roll(array, 1234, out=array)
    assert_same(array, x)
    sw.pad(array[:-2], 1, "edge", out=array)
    assert_same(array, np.pad(x[:-2], 1, "edge"))


def test_tile(cpu, rng):
    for _ in range(36):
        twin = any_twin(rng, cpu)
        counts = tuple(pick(rng, [0, 1, 1, 2, 2, 2, 3]) for _ in range(rng.integers(4)))
        assert_same(sw.tile(twin.array, counts), np.tile(twin.host, counts))
    x = np.arange(2).reshape((1,) * 31 + (2,))
    assert_same(sw.tile(upload(x, cpu), (3, 2)), np.tile(x, (3, 2)))


def test_roll(cpu, rng):
    for _ in range(36):
        twin = any_twin(rng, cpu, min_rank=1)
        axis = tuple(rng.integers(-twin.host.ndim, twin.host.ndim, 2).tolist())
        shift = tuple(rng.integers(-1000, 1000, 2).tolist())
        arguments = pick(rng, [(shift, axis), (shift[0], axis), (shift, axis[0]), (shift[0], None)])
        assert_same(sw.roll(twin.array, *arguments), np.roll(twin.host, *arguments))
    assert sw.roll(sw.arange(3, device=cpu), -(2**63)).tolist() == [2, 0, 1]
    assert sw.roll(sw.asarray(5, device=cpu), 1).item() == 5
    assert sw.roll(sw.empty((0, 3), device=cpu), (1, 1), axis=(0, 1)).shape == (0, 3)


@pytest.mark.parametrize("mode", MODES)
def test_pad_on_random_layouts(mode, cpu, rng):
    for _ in range(18):
        twin = any_twin(rng, cpu, min_rank=1)
        pairs = rng.integers(4, size=(twin.host.ndim, 2)).tolist()
        widths = pick(rng, [pairs, pairs, pairs[:1], pairs[0], pairs[0][:1], pairs[0][0]])
        options = {"constant_values": 3} if mode == "constant" else {}
        expected = np.pad(twin.host, widths, mode, **options)
        assert_same(sw.pad(twin.array, widths, mode, **options), expected, layouts(twin.array))


@pytest.mark.parametrize("mode", MODES)
def test_pad_wider_than_the_axis(mode, cpu):
    for length in (1, 2, 3, 5, 1023):
        x = np.arange(1, length + 1, dtype=np.int32)
        array = upload(x, cpu)
        for widths in itertools.product([0, 1, 4, 5, 11, 2500], repeat=2):
            assert_same(sw.pad(array, widths, mode), np.pad(x, widths, mode), str(widths))


def test_pad_of_empty_and_broadcast_arrays(cpu):
    nothing = sw.empty((0, 2), device=cpu)
    assert_same(sw.pad(nothing, 1, constant_values=2.5), np.full((2, 4), 2.5))
    assert sw.pad(nothing, ((0, 0), (1, 2)), "wrap").shape == (0, 5)
    x = np.broadcast_to(np.arange(3.0), (4, 3))
    array = sw.broadcast_to(sw.arange(3.0, device=cpu), (4, 3))
    assert_same(sw.pad(array, 2, constant_values=sw.max(array)), np.pad(x, 2, constant_values=2))


@pytest.mark.parametrize("shape", [(9001,), (3, 5000), (130, 140), (20, 30, 40)])
def test_large_arrays_roll_and_pad_in_blocks(shape, cpu, rng):
    axes = tuple(range(len(shape)))
    for mode, _ in itertools.product(MODES, range(3)):
        twin = random_twin(rng, shape, pick(rng, NAMES), cpu)
        widths = [[pick(rng, [0, 1, n // 2, n, n + 2]) for _ in range(2)] for n in shape]
        options = {"constant_values": 3} if mode == "constant" else {}
        expected = np.pad(twin.host, widths, mode, **options)
        assert_same(sw.pad(twin.array, widths, mode, **options), expected, f"{mode} {widths}")
        shifts = [before - after for before, after in widths]
        assert_same(sw.roll(twin.array, shifts, axes), np.roll(twin.host, shifts, axes))


def test_every_mode_and_join_on_every_device(device, rng):
    def many(xp, x):
        padded = [xp.pad(x, ((2, 1), (300, 5)), mode) for mode in MODES]
        joined = xp.concat([xp.tile(x, (2, 1)), xp.roll(x, (1, -7), axis=(0, 1))])
        return [*padded, xp.diff(joined, axis=0)]

    twin = random_twin(rng, (5, 70), "int16", device)
    results = sw.fuse(lambda x: many(sw, x))(twin.array)
    for actual, expected in zip(results, many(np, twin.host), strict=True):
        assert_same(actual, expected)


def test_a_periodic_stencil_is_one_kernel(device, rng):
    def step(xp, u):
        return xp.roll(u, 1, axis=0) + xp.roll(u, -1, axis=1) - xp.pad(u, 1)[2:, 1:-1]

    u = rng.normal(size=(20, 300))
    array, fused = upload(u, device), sw.fuse(lambda u: step(sw, u))
    counters = Counters(device)
    actual = fused(array)
    assert counters["dispatches"] == 1
    assert_same(actual, step(np, u))


def test_bad_input():
    for call, error, message in [
        (lambda x: sw.expand_dims(x, 3), IndexError, "out of range"),
        (lambda x: sw.expand_dims(x, (0, -4)), ValueError, "twice"),
        (lambda x: sw.expand_dims(x, tuple(range(31))), ValueError, "rank 33"),
        (lambda x: sw.squeeze(x, 1), ValueError, "extent 1"),
        (lambda x: sw.moveaxis(x, (0, 1), 0), ValueError, "differ in length"),
        (lambda x: sw.moveaxis(x, (0, 1), (0, 0)), ValueError, "twice"),
        (lambda x: sw.matrix_transpose(x[0]), ValueError, "at least 2 axes"),
        (lambda x: sw.broadcast_arrays(x, x.T), ValueError, "do not broadcast"),
        (lambda x: sw.unstack(x, axis=2), IndexError, "out of range"),
        (lambda x: sw.concat([x][:0]), ValueError, "at least one"),
        (lambda x: sw.concat([x, x.T]), ValueError, "differ other than along axis 0"),
        (lambda x: sw.concat([x, x[0]], axis=1), ValueError, "differ other than along axis 1"),
        (lambda x: sw.concat([sw.broadcast_to(x[0, 0], 2**62)] * 2), ValueError, "too large"),
        (lambda x: sw.stack([x, x[:1]]), ValueError, "differ"),
        (lambda x: sw.tile(x, (-1,)), ValueError, "negative"),
        (lambda x: sw.tile(x, (2**62,)), ValueError, "too large"),
        (lambda x: sw.roll(x, (1, 2, 3), axis=(0, 1)), ValueError, "differ in length"),
        (lambda x: sw.pad(x, -1), ValueError, "negative"),
        (lambda x: sw.pad(x, 2**62), ValueError, "too large"),
        (lambda x: sw.pad(x, [(1, 1)] * 3), ValueError, "each of 2 axes"),
        (lambda x: sw.pad(x, 1, "means"), ValueError, "mode 'means' is none"),
        (lambda x: sw.pad(x[:0], 1, "edge"), ValueError, "empty axis 0"),
        (lambda x: sw.pad(x, 1, constant_values=300), OverflowError, "does not fit int8"),
        (lambda x: sw.pad(x, 0, constant_values=x[0]), ValueError, "one number"),
    ]:
        with pytest.raises(error, match=message):
            call(sw.ones((2, 3), sw.int8))


def test_pad_tells_a_pair_from_one_width_for_each_axis(cpu):
    x = np.ones((2, 2))
    for widths in ((1, 2), ((1,), (2,)), ((1, 2),), (3,)):
        assert_same(sw.pad(upload(x, cpu), widths), np.pad(x, widths))
