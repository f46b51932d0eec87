"""x[index] with arrays, lists and masks among its items, against NumPy."""

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, pick, random_twin, upload


def random_index(rng, shape):
    """Has an array in it. Its arrays broadcast unless a mask's count is at odds with them."""
    common = pick(rng, [(), (1,), (3,), (2, 3), (0,)])
    items, axis, has_array, has_ellipsis = [], 0, False, False
    while not has_array or (axis < len(shape) and rng.random() < 0.8):
        kinds = ["integer", "slice", "array", "array", "mask"] if axis < len(shape) else []
        kind = pick(rng, [*kinds, *kinds, "none", "bool", *([] if has_ellipsis else ["..."])])
        has_array = has_array or kind in ("array", "mask", "bool")
        if kind == "integer":
            items.append(int(rng.integers(-shape[axis], shape[axis])))
        elif kind == "slice":
            items.append(pick(rng, [np.s_[:], np.s_[1:], np.s_[::-2]]))
        elif kind == "array":
            extents = common[rng.integers(len(common) + 1) :]
            dtype = pick(rng, [np.int64, np.int32])
            items.append(np.asarray(rng.integers(-shape[axis], shape[axis], extents), dtype))
        elif kind == "mask":
            items.append(rng.random(shape[axis : axis + rng.integers(1, 3)]) < 0.6)
            axis += items[-1].ndim - 1
        else:
            items.append({"none": None, "bool": bool(rng.random() < 0.8), "...": ...}[kind])
        if kind == "...":
            has_ellipsis = True
            axis += int(rng.integers(len(shape) - axis + 1))
        axis += kind in ("integer", "slice", "array", "mask")
    if has_ellipsis:
        items += [slice(None)] * (len(shape) - axis)
    return tuple(items)


def respell(rng, index, device):
    def spelling(item):
        if not isinstance(item, np.ndarray):
            return item
        as_list = [item.tolist()] if item.size and item.ndim else []
        return pick(rng, [upload(item, device), item, *as_list])

    return tuple(spelling(item) for item in index)


def test_reads_and_writes(device, rng):
    for _ in range(400 if device.name.startswith("local-") else 8):
        shape = tuple(rng.integers(1, 5, rng.integers(5)).tolist())
        twin = random_twin(rng, shape, "int32", device)
        index = random_index(rng, shape)
        ours = respell(rng, index, device)
        try:
            expected = twin.host[index]
        except IndexError:
            with pytest.raises((IndexError, ValueError)):
                twin.array[ours]
            continue
        assert_same(twin.array[ours], expected, f"{shape} {index}")

        extents = [pick(rng, [n, n, 1]) for n in expected.shape[rng.integers(expected.ndim + 1) :]]
        values = np.asarray(rng.integers(100, size=extents), np.int32)
        twin.array[ours] = upload(values, device)
        twin.host[index] = values
        twin.assert_same_bytes()


@pytest.mark.parametrize(
    "index",
    [
        np.s_[:, 0, :, [1, 2]],
        np.s_[:, 0, [1, 2]],
        np.s_[:, [0, 1], ..., [1, 2], :],
        np.s_[:, [0, 1], None, 1],
        np.s_[:, :, True, 0],
        np.s_[0, :, np.True_],
        np.s_[:, (0, 2), range(2)],
        np.s_[..., []],
    ],
    ids=str,
)
def test_where_the_indexed_axes_go(index, cpu):
    host = np.arange(120).reshape(2, 3, 4, 5)
    assert_same(upload(host, cpu)[index], host[index])


def test_augmented_assignment(device):
    host = np.arange(6, dtype=np.float32).reshape(2, 3)
    x = upload(host, device)
    for array in (host, x):
        array[:, [0, 0, 2]] += 10
        array[array > 11] *= -1
        array[array == 1] = 7
    assert_same(x, host)


@pytest.mark.parametrize("index", [np.s_[1:], [1, 2], [False, True, True]], ids=str)
def test_values_that_lose_nothing(index, cpu):
    for dtype, value in [
        (np.int8, 2.0),
        (np.int8, [3.0, True]),
        (np.bool, 1),
        (np.bool, [1, 0.0]),
        (np.float32, np.ones(2, np.int16)),
        (np.float32, [np.array(2, np.float32), np.float32(3)]),
        (np.complex64, [1, 2j]),
    ]:
        host = np.zeros(3, dtype)
        x = upload(host, cpu)
        x[index] = host[index] = value
        assert_same(x, host)
    x = sw.zeros(3, sw.int8, device=cpu)
    x[index] = sw.asarray([[[4, 5]]], sw.int8, device=cpu)
    for value, error in (np.inf, OverflowError), (np.nan, ValueError), ([1, 1j], TypeError):
        with pytest.raises(error):
            x[index] = value
    with pytest.raises(ValueError):
        x[index] = sw.ones((2, 2), sw.int8, device=cpu)
    assert x.tolist() == [0, 4, 5]


def test_bad_indices(cpu):
    x = sw.zeros((2, 3), device=cpu)
    for index in (x, [2], [[0], [-3]], [True] * 3, (x > 0, 0), np.ones(0), np.float32(0), {0}):
        with pytest.raises(IndexError):
            x[index]
        with pytest.raises(IndexError):
            x[index] = 1
    other = "local-sync" if cpu.name.startswith("local-task") else "local-task"
    with pytest.raises(ValueError, match=other):
        x[sw.asarray([0], device=other)]


def test_within_a_fused_function(device):
    def shuffle(x, rows):
        x[x < 2] = 9
        return x[rows, 1] + x[[1, 0]][:, 0] + x[rows[0]][:2]

    host, rows = np.arange(6, dtype=np.int32).reshape(2, 3), np.array([1, 0])
    x = upload(host, device)
    assert_same(sw.fuse(shuffle)(x, upload(rows, device)), shuffle(host, rows))
    assert_same(x, host)
