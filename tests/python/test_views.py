"""Indexing and the ops that make or rearrange arrays."""

import itertools

import numpy as np
import pytest

import stridewise as sw
from support import (
    DTYPES,
    STORAGE_DTYPES,
    Counters,
    assert_same,
    pick,
    random_shape,
    random_twin,
    upload,
)


def random_index(rng, shape):
    def bound(extent):
        return pick(rng, [None, int(rng.integers(-extent - 2, extent + 3))])

    items = [
        int(rng.integers(-extent, extent))
        if rng.random() < 0.3
        else slice(bound(extent), bound(extent), pick(rng, [None, 1, 2, -1, -3, 10**20]))
        for extent in shape
    ]
    start, stop = sorted(rng.integers(len(shape) + 1, size=2))
    items[start:stop] = [...]
    for _ in range(rng.integers(3)):
        items.insert(rng.integers(len(items) + 1), None)
    return tuple(items)


def test_random_indices(device, rng, rounds):
    for _ in rounds(60):
        twin = random_twin(rng, random_shape(rng), "int32", device)
        index = random_index(rng, twin.host.shape)
        assert_same(twin.array[index], twin.host[index], str(index))


def test_views_share_memory_and_do_no_work(device):
    x = sw.zeros((2, 3, 4), sw.int32, device=device)
    counters = Counters(device)
    view = sw.permute_dims(sw.reshape(x, (6, -1)), (-1, 0))[::-1, None, 4].mT
    assert (counters["allocations"], counters["dispatches"]) == (0, 0)
    assert (view.shape, view.strides[1], view.ndim, view.size) == ((1, 4), -1, 2, 4)
    view[0, 0] = 9
    assert x[1, 1, 3].item() == 9


def test_transposes(device):
    x = np.arange(24).reshape(2, 3, 4)
    assert_same(upload(x, device).T, x.T)
    assert_same(upload(x, device).mT, x.mT)
    with pytest.raises(ValueError, match="rank"):
        _ = sw.zeros(3, device=device).mT


def test_slicing_nothing(device):
    x = sw.zeros((0, 4), device=device)
    for index in (np.s_[1:], np.s_[::-1, 1:3], np.s_[:, 2], np.s_[None, ..., -1]):
        assert x[index].shape == np.zeros((0, 4))[index].shape
        x[index] = 1


def test_integer_likes_index(device):
    x = sw.asarray([5, 6, 1], device=device)
    assert x[np.int8(-2)].item() == x[x[2]].item() == x[x[2] :][0].item() == 6


@pytest.mark.parametrize(
    "index", [2, -3, (0, 3), (0, 0, 0), (..., ...), 1.0, "a", [0.0], 10**30, (None,) * 31]
)
def test_bad_indices(index):
    with pytest.raises(IndexError):
        sw.zeros((2, 3))[index]


def test_bad_slices():
    x = sw.zeros(3)
    with pytest.raises(ValueError, match="step"):
        x[::0]
    with pytest.raises(TypeError):
        x[0.5:]
    with pytest.raises(TypeError, match="deleted"):
        del x[0]


def test_reshape_copies_only_when_it_must(device, rng, rounds):
    for _ in rounds(12):
        twin = random_twin(rng, pick(rng, [(24,), (4, 6), (2, 3, 4), (2, 1, 12)]), "int32", device)
        shape = pick(rng, [(-1,), (6, 4), (2, 2, 6), (2, 3, 2, 2), (1, 24, 1)])
        assert_same(sw.reshape(twin.array, shape), twin.host.reshape(shape))
        if np.shares_memory(twin.host, twin.host.reshape(shape)):
            sw.reshape(twin.array, shape, copy=False)[...] = twin.host[...] = 1
        else:
            with pytest.raises(ValueError, match="copy"):
                sw.reshape(twin.array, shape, copy=False)
        sw.reshape(twin.array, shape, copy=True)[...] = 2
        twin.assert_same_bytes()


def test_copies_and_moves(device, rng):
    for dtype in DTYPES + STORAGE_DTYPES:
        twin = random_twin(rng, random_shape(rng), dtype, device)
        expected = twin.host.copy()
        copies = [sw.copy(twin.array)]
        for other in {sw.Device("local-sync"), sw.Device("local-task")} - {device}:
            copies += [twin.array.to_device(other), twin.array.to_device(other).to_device(device)]
            assert [copy.device for copy in copies[-2:]] == [other, device]
        twin.buffer.fill(b"\0")
        for copy in copies:
            assert_same(copy, expected)
        assert twin.array.to_device(device) is twin.array


def test_creation(device):
    for dtype, shape in itertools.product(DTYPES, [(), 5, (2, 3), (0, 2)]):
        assert_same(sw.zeros(shape, dtype, device=device), np.zeros(shape, dtype))
        assert_same(sw.ones(shape, dtype=dtype, device=device), np.ones(shape, dtype))
        empty = sw.empty(shape, dtype, device=device)
        assert (empty.shape, empty.dtype, empty.device) == (np.empty(shape).shape, dtype, device)
    for value in (True, -3, -0.0, np.nan, np.float32(0.1)):
        assert_same(sw.full((2, 2), value, device=device), np.full((2, 2), value))
    assert sw.zeros(1, device=device).dtype is sw.float64
