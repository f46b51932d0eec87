"""Destinations, assignment and overlap: only the chosen bytes change, after inputs are read."""

import itertools

import numpy as np
import pytest

import stridewise as sw
from support import (
    DTYPES,
    STORAGE_DTYPES,
    Counters,
    assert_same,
    broadcastable,
    random_shape,
    random_twin,
    random_values,
    upload,
)


def test_out_leaves_the_gaps_untouched(device, rng, rounds):
    for dtype, _ in itertools.product(DTYPES, rounds(2)):
        shape = random_shape(rng)
        x, y = (random_twin(rng, broadcastable(rng, shape), dtype, device) for _ in range(2))
        out = random_twin(rng, shape, dtype, device)
        assert sw.add(x.array, y.array, out=out.array) is out.array
        np.add(x.host, y.host, out=out.host)
        out.assert_same_bytes()


def test_reductions_into_out(device, rng, rounds):
    for (name, dtype), _ in itertools.product([("max", "int8"), ("sum", "int64")], rounds(2)):
        shape = random_shape(rng, min_rank=1)
        x, out = random_twin(rng, shape, dtype, device), random_twin(rng, shape[1:], dtype, device)
        getattr(sw, name)(x.array, axis=0, out=out.array)
        getattr(np, name)(x.host, axis=0, out=out.host)
        out.assert_same_bytes()


def test_assignment(device, rng, rounds):
    for dtype, _ in itertools.product(DTYPES + STORAGE_DTYPES, rounds(1)):
        shape = random_shape(rng)
        source = random_twin(rng, broadcastable(rng, shape), dtype, device)
        target = random_twin(rng, shape, dtype, device)
        target.array[...] = source.array
        target.host[...] = source.host
        target.assert_same_bytes()


def test_assignment_of_numbers_and_lists(device):
    expected = np.zeros((3, 4), np.float32)
    x = upload(expected, device)
    for index, value in [
        (0, 1),
        (np.s_[1:, ::2], 0.1),
        ((2, 1), np.float64(0.3)),
        (np.s_[:, -1], [0.7, 2, True]),
    ]:
        x[index] = expected[index] = value
    assert_same(x, expected)


def test_a_wider_destination_holds_the_narrow_result(device):
    x = upload(np.array([100, 27], np.int8), device)
    assert sw.add(x, x, out=sw.empty(2, sw.float64, device=device)).tolist() == [-56, 54]


def test_column_major_stores(device):
    index = sw.asarray([0, 1], sw.int32, device=device)
    for _ in range(200):
        out = sw.full((2, 2), -1, sw.int32, device=device).T
        sw.add(index[:, None], index, out=out)
        assert (out.tolist(), out.strides) == ([[0, 1], [1, 2]], (1, 2))


@pytest.mark.parametrize("dtype", ["bool", "int8", "int16"])
def test_neighbours_within_a_word(dtype, device, rng):
    expected = random_values(rng, 100_003, dtype)
    source, x = upload(expected, device), sw.zeros(expected.size, dtype, device=device)
    for start in range(3):
        x[start::3] = source[start::3]
    assert_same(x, expected)


def test_any_stride_on_an_axis_of_length_one(device):
    buffer = sw.Buffer(12, device)
    buffer.write(np.arange(3, dtype=np.int32))
    for stride in (0, -7, 2**40):
        x = buffer.view(sw.int32, (1, 3), (stride, 1))
        x += 1
    assert sw.reshape(x, 3, copy=False).tolist() == [3, 4, 5]


OVERLAPS = [
    "x += x.T",
    "x[1:] += x[:-1]",
    "x[:, :-1] -= x[:, 1:]",
    "x[...] = x[::-1, ::-1]",
    "x[1:] = x[:-1]",
    "x *= x[0]",
    "x -= x[1, 1]",
    "x += x",
    "x[::2, 0] = x[0, ::2]",
    "xp.sum(x, axis=0, out=x[:, 1])",
    "xp.max(x, axis=1, out=x[0])",
]


@pytest.mark.parametrize("statement", OVERLAPS)
def test_overlap(statement, device, rng):
    for side in (5, 601):
        expected = rng.integers(-1000, 1000, (side, side))
        x = upload(expected, device)
        exec(statement, {"x": x, "xp": sw})
        exec(statement, {"x": expected, "xp": np})
        assert_same(x, expected)


def test_overlap_between_separate_imports(cpu):
    x = np.arange(100_000)
    expected = x[1:] + x[:-1]
    later, earlier = sw.from_dlpack(x[1:], device=cpu), sw.from_dlpack(x[:-1], device=cpu)
    later += earlier
    assert_same(x[1:], expected)


def test_overlap_between_dtypes(device):
    buffer = sw.Buffer(4 * 50_000, device)
    values = np.arange(50_000).astype(np.int8)
    buffer.write(values)
    wide = buffer.view(sw.int32, 50_000)
    wide[...] = buffer.view(sw.int8, 50_000)
    assert_same(wide, values.astype(np.int32))


def test_an_augmented_slice_is_written_once(device):
    x = sw.zeros(100, sw.float32, device=device)
    counters = Counters(device)
    x[1:] += 1
    assert (counters["dispatches"], counters["allocations"]) == (1, 0)
    assert x.tolist() == [0] + [1] * 99


def test_unwritable_destinations(device):
    buffer = sw.Buffer(16, device)
    buffer.fill(b"\0")
    read_only = buffer.view(sw.int32, 4, read_only=True)
    for target in (
        read_only,
        read_only[1:],
        sw.broadcast_to(buffer.view(sw.int32, 4), (2, 4)),
        buffer.view(sw.int32, (2, 2), (0, 1)),
        buffer.view(sw.int32, (2, 3), (1, 1)),
    ):
        with pytest.raises(ValueError, match="read-only|overlap"):
            target[...] = 1
        with pytest.raises(ValueError, match="read-only|overlap"):
            target += 1
    assert buffer.read() == bytes(16)


def test_a_numpy_scalar_adapts_in_place(device):
    x = sw.ones(2, sw.float32, device=device)
    x *= np.sqrt(2.0)
    assert_same(x, np.full(2, np.sqrt(2.0), np.float32))
