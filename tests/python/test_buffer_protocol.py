"""Arrays that lend their memory through the buffer protocol, and formats that come in by it."""

import array
import ctypes
import hashlib
import io
import itertools
import weakref
from inspect import BufferFlags

import ml_dtypes
import numpy as np
import pytest
import torch

import stridewise as sw
from support import (
    DTYPES,
    STORAGE_DTYPES,
    assert_same,
    random_shape,
    random_twin,
    random_values,
    upload,
)


@pytest.mark.parametrize("dtype", DTYPES + STORAGE_DTYPES)
def test_any_layout_goes_out_and_comes_back(dtype, cpu, rng):
    for _ in range(10):
        twin = random_twin(rng, random_shape(rng), dtype, cpu)
        view = memoryview(twin.array)
        assert (view.format, view.shape) == (np.empty(1, dtype).data.format, twin.host.shape)
        assert (view.tobytes(), view.readonly) == (twin.host.tobytes(), False)
        assert_same(sw.asarray(view, copy=False), twin.host)
        np.asarray(view)[...] = twin.host[...] = 1
        twin.assert_same_bytes()


@pytest.mark.parametrize("letter", "bBhHiIlLqQfd")
def test_a_letter_has_its_platforms_width(letter):
    assert_same(sw.asarray(array.array(letter, [1, 2, 3, 4])), np.array([1, 2, 3, 4], letter))


@pytest.mark.parametrize("dtype", DTYPES + STORAGE_DTYPES)
def test_a_foreign_byte_order_is_converted(dtype, device, rng):
    values = random_values(rng, (3, 4), dtype)
    swapped = values.astype(values.dtype.newbyteorder())
    for layout in (lambda x: x, lambda x: x.T[::-2], lambda x: x[1, 2, ...], lambda x: x[:0]):
        assert_same(sw.asarray(layout(swapped), device=device), layout(values))
    assert_same(swapped.astype(dtype), values)


def test_a_foreign_byte_order_on_every_way_in():
    swapped = np.array([2, 0], ">i4")
    x = sw.asarray([10, 20, 30])
    x[1:] = swapped
    assert x[swapped].tolist() == [0, 10]
    assert sw.asarray([swapped, swapped], sw.float32).tolist() == [[2, 0], [2, 0]]
    assert sw.asarray((ctypes.c_int32.__ctype_be__ * 2)(1, -2)).tolist() == [1, -2]
    halves = np.array([1.5, -2], ml_dtypes.bfloat16)
    assert sw.asarray(halves.view("u2").byteswap().view(halves.dtype.newbyteorder())).tolist() == [
        1.5,
        -2,
    ]
    with pytest.raises(ValueError, match="byte order need a copy"):
        sw.asarray(swapped, copy=False)


@pytest.mark.parametrize(
    "use",
    [
        sw.asarray,
        sw.from_dlpack,
        lambda masked: sw.asarray(masked, sw.float32),
        lambda masked: sw.asarray(masked.astype(">i4")),
        lambda masked: sw.asarray([[masked], [masked]]),
        lambda masked: sw.asarray(list(masked)),
        lambda masked: sw.ones(2)[masked],
        lambda masked: sw.ones(2).__setitem__(..., masked),
        lambda masked: sw.ones(2).__setitem__(0, masked[1]),
        lambda masked: sw.Buffer(16).write(masked),
        lambda masked: sw.save(io.BytesIO(), {"x": masked}),
    ],
    ids=itertools.count(),
)
def test_a_mask_is_never_dropped(use):
    with pytest.raises(TypeError, match="would lose its mask"):
        use(np.ma.array([1, 0], mask=[False, True]))


def test_other_subclasses_of_ndarray_are_taken():
    class Tagged(np.ndarray):
        pass

    masked = np.ma.array([1, 0], mask=[False, True])
    assert sw.asarray(masked.filled(7).view(Tagged)).tolist() == [1, 7]


def test_pytorch_never_reads_raw_bytes():
    for x in (sw.asarray([1.0, 2.0]), sw.asarray(b"abcd")):
        with pytest.raises(RuntimeError, match="buffer"):
            torch.asarray(x)
        assert torch.as_tensor(x).tolist() == torch.from_dlpack(x).tolist() == x.tolist()
        assert torch.frombuffer(bytearray(x), dtype=torch.uint8).tolist() == list(x.tobytes())


def test_consumers_of_bytes(cpu):
    host = np.arange(6, dtype=np.int16).reshape(2, 3)
    x = upload(host, cpu)
    assert (bytes(x), bytes(x.T), bytes(x[:0])) == (host.tobytes(), host.T.tobytes(), b"")
    assert hashlib.sha256(x).digest() == hashlib.sha256(host).digest()
    np.frombuffer(x, np.int16)[5] = 9
    io.BytesIO(b"\7\0").readinto(x[1])
    assert x.tolist() == [[0, 1, 2], [7, 4, 9]]


@pytest.mark.parametrize("flag", ["SIMPLE", "ND", "C_CONTIGUOUS", "F_CONTIGUOUS", "ANY_CONTIGUOUS"])
def test_contiguity_is_granted_as_by_numpy(flag):
    host = np.zeros((4, 6))
    for layout in (host, host.T, host[::2], host[::-1], host[:1], host[:0], host[0, 0, ...]):
        x = sw.from_dlpack(layout)
        try:
            expected = layout.__buffer__(BufferFlags[flag]).nbytes
        except ValueError:
            with pytest.raises(BufferError, match="contiguous"):
                x.__buffer__(BufferFlags[flag])
        else:
            assert x.__buffer__(BufferFlags[flag]).nbytes == expected


def test_read_only_stays_so():
    for x in (sw.asarray(b"ab"), sw.broadcast_to(sw.ones(1), (3,))):
        assert memoryview(x).readonly
        assert not np.asarray(x).flags.writeable
        with pytest.raises(BufferError, match="read-only"):
            x.__buffer__(BufferFlags.FULL)


def test_the_memory_lasts_until_the_buffer_is_released():
    host = np.arange(3)
    alive = weakref.ref(host)
    view = memoryview(sw.from_dlpack(host))
    del host
    assert (alive() is not None, view.tolist()) == (True, [0, 1, 2])
    view.release()
    assert alive() is None


def test_only_host_memory_is_lent(device):
    x = upload(np.arange(3), device)
    assert_same(np.asarray(x), np.arange(3))
    if device.properties["host_memory"]:
        assert memoryview(x).tolist() == [0, 1, 2]
    else:
        with pytest.raises(BufferError, match=f"on {device.name} is not in host memory"):
            memoryview(x)


def test_a_dtype_without_a_format_lends_only_bytes():
    x = sw.asarray([1, 2], sw.bfloat16)
    with pytest.raises(BufferError, match="no format for bfloat16"):
        memoryview(x)
    assert b"".join([x]) == b"\x80\x3f\x00\x40"


def test_a_buffer_is_no_way_around_a_refused_move():
    with pytest.raises(ValueError, match="copy"):
        sw.asarray(sw.ones(2, device="local-task"), device="local-sync", copy=False)
