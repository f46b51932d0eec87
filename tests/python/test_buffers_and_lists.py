"""Buffer and List."""

import weakref

import numpy as np
import pytest

import stridewise as sw
from support import DTYPES, STORAGE_DTYPES, assert_same, pick


def test_random_byte_ranges(device, rng):
    for size in (5, 67, 70_001):
        expected = bytearray(rng.bytes(size))
        buffer = sw.Buffer(size, device)
        assert (buffer.size, buffer.device) == (size, device)
        buffer.write(expected)
        for _ in range(60):
            length = int(rng.integers(size + 1))
            start, target = rng.integers(size - length + 1, size=2).tolist()
            action = pick(rng, ["write", "fill", "copy", "read"])
            if action == "write":
                expected[start : start + length] = data = rng.bytes(length)
                buffer.write(data, start)
            elif action == "fill":
                pattern = rng.bytes(pick(rng, [1, 2, 4, 8]))
                data = pattern * (length // len(pattern))
                expected[start : start + len(data)] = data
                buffer.fill(pattern, start, len(data))
            elif action == "copy":
                expected[target : target + length] = expected[start : start + length]
                buffer.copy_to(buffer, start, length, target_offset=target)
            else:
                assert buffer.read(start, length) == expected[start : start + length]
        assert buffer.read() == expected


def test_single_bytes(device):
    buffer = sw.Buffer(5, device)
    buffer.fill(b".")
    buffer.fill(b"a", 3, 1)
    buffer.view(sw.uint8, (), offset=4)[...] = ord("b")
    assert buffer.read() == b"...ab"


def test_copies_between_devices(device):
    host, buffer = sw.Buffer(6, "local-sync"), sw.Buffer(4, device)
    host.write(b"abcdef")
    host.copy_to(buffer, 2)
    buffer.copy_to(host, 1, 2, target_offset=0)
    assert (buffer.read(), host.read()) == (b"cdef", b"decdef")


def test_an_empty_buffer(device):
    buffer = sw.Buffer(0, device)
    buffer.write(b"")
    buffer.fill(b"x")
    assert (buffer.read(), buffer.view(sw.int32, (0, 3)).tolist()) == (b"", [])


def test_ranges_outside_a_buffer(device):
    buffer = sw.Buffer(8, device)
    buffer.write(b"12345678")
    for misuse in (
        lambda: buffer.read(9),
        lambda: buffer.read(1, 2**62),
        lambda: buffer.write(b"ab", 7),
        lambda: buffer.fill(b"a", 4, 5),
        lambda: buffer.copy_to(buffer, target_offset=1),
        lambda: buffer.view(sw.int32, 3),
        lambda: buffer.view(sw.int32, 2, offset=1),
        lambda: buffer.view(sw.int32, 2, -1),
    ):
        with pytest.raises(IndexError):
            misuse()
    for misuse in (
        lambda: buffer.read(-1),
        lambda: buffer.fill(b"abc", 0, 6),
        lambda: buffer.fill(b"ab", 0, 3),
        lambda: buffer.view(sw.int8, (2, 2), (1,)),
        lambda: sw.Buffer(-1, device),
    ):
        with pytest.raises(ValueError):
            misuse()
    assert buffer.read() == b"12345678"


def test_a_list_keeps_kinds_and_values():
    values = [None, True, 1, -(2**63), 2**64 - 1, 1.0, 1j, "grüß", sw.int8, sw.Device()]
    assert repr(sw.List(values)) == f"List({values!r})"


@pytest.mark.parametrize("dtype", DTYPES + STORAGE_DTYPES)
def test_arrays_pass_through_a_list(dtype, device):
    x = np.array([1, 2, 3, 4], dtype)
    for source in (x, memoryview(x)):
        values = sw.List([sw.asarray(source, device=device)])
        assert_same(values[0], x)
        with pytest.raises(IndexError):
            values[1]


def test_lists_nest_by_reference():
    inner = sw.List()
    outer = sw.List([inner, sw.Buffer(3)])
    inner.append(5)
    outer[0][-1] += 1
    assert (list(inner), len(outer), outer[1].size) == ([6], 2, 3)
    assert sw.zeros(inner).shape == (6,)


def test_a_list_releases_what_it_no_longer_holds():
    x = np.ones(2)
    alive, values = weakref.ref(x), sw.List([sw.asarray(x)])
    del x
    assert alive() is not None
    values[0] = None
    assert alive() is None


def test_list_refusals():
    inner = sw.List([1])
    outer = sw.List([inner])
    for error, value in [
        (ValueError, inner),
        (ValueError, outer),
        (ValueError, "a\0b"),
        (OverflowError, 2**64),
        (TypeError, object()),
    ]:
        with pytest.raises(error):
            inner.append(value)
    with pytest.raises(IndexError):
        inner[1] = 2
    assert list(inner) == [1]
