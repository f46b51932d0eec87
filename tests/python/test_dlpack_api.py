"""DLPack's C exchange API: ours through ctypes, and PyTorch's."""

import ctypes
from ctypes import POINTER, PYFUNCTYPE, byref, c_char_p, c_int, c_int32, c_void_p, py_object

import numpy as np
import pytest
import torch

import stridewise as sw
from dlpack_support import (
    IS_COPIED,
    READ_ONLY,
    ManagedTensor,
    Producer,
    capsule_pointer,
    new_capsule,
)

TABLE_NAME = b"dlpack_exchange_api"
Managed = POINTER(ManagedTensor)
SetError = ctypes.CFUNCTYPE(None, c_void_p, c_char_p, c_char_p)
Export = PYFUNCTYPE(c_int, py_object, POINTER(Managed))


class Table(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("previous", c_void_p),
        # A CFUNCTYPE is called without the GIL.
        ("allocate", ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(Managed), c_void_p, SetError)),
        ("export", Export),
        ("wrap", PYFUNCTYPE(c_int, Managed, POINTER(py_object))),
        ("describe", PYFUNCTYPE(c_int, py_object, c_void_p)),
        ("stream", PYFUNCTYPE(c_int, c_int32, c_int32, POINTER(c_void_p))),
    )


def table_of(kind):
    return Table.from_address(capsule_pointer(kind.__dlpack_c_exchange_api__, TABLE_NAME))


OURS, PYTORCHS = table_of(sw.Array), table_of(torch.Tensor)


def bare(tensor):
    """The DLTensor within a managed one."""
    return ctypes.addressof(tensor) + ManagedTensor.data.offset


def export(table, array):
    tensor = Managed()
    assert table.export(array, byref(tensor)) == 0
    return tensor


def wrap(table, tensor):
    result = py_object()
    assert table.wrap(tensor, byref(result)) == 0
    array = result.value
    ctypes.pythonapi.Py_DecRef(result)
    return array


def test_the_header_and_the_stream():
    assert (OURS.major, OURS.minor, OURS.previous) == (1, 3, None)
    stream = c_void_p(1)
    assert (OURS.stream(1, 0, byref(stream)), stream.value) == (0, None)


def test_both_ways_with_pytorchs_table(cpu):
    array = sw.zeros((2, 3), sw.int32, device=cpu)
    tensor = wrap(PYTORCHS, export(OURS, array.T))
    wrap(OURS, export(PYTORCHS, tensor))[2] = 7
    assert array.tolist() == tensor.T.tolist() == [[0, 0, 7], [0, 0, 7]]
    assert wrap(PYTORCHS, export(OURS, array[0, ::-1])).tolist() == [7, 0, 0]


def test_an_export_has_flags():
    for array, flags in [(sw.asarray(b"ab"), READ_ONLY), (sw.ones(2)[::-1], IS_COPIED)]:
        tensor = export(OURS, array)
        assert tensor.contents.flags == flags
        tensor.contents.deleter(tensor)


def test_a_description_points_into_the_array():
    host = np.zeros((4, 6), np.float32)[1:, ::2]
    array, tensor = sw.from_dlpack(host), ManagedTensor()
    assert OURS.describe(array, bare(tensor)) == 0
    assert (tensor.data + tensor.byte_offset, tensor.device_type) == (host.ctypes.data, 1)
    assert (tensor.code, tensor.bits, tensor.lanes) == (2, 32, 1)
    assert (tensor.shape[: tensor.ndim], tensor.strides[:2]) == ([3, 3], [6, 2])
    for refused in (array[::-1], sw.asarray(b"ab")):
        with pytest.raises(BufferError):
            OURS.describe(refused, bare(tensor))


def test_arrays_on_any_device_go_out_and_nothing_else_does(device):
    array = sw.asarray([1, 2], device=device)
    back = wrap(OURS, export(OURS, array))
    back += 1
    assert array.tolist() == [2, 3]
    with pytest.raises(TypeError, match="Array"):
        export(OURS, [1, 2])


def test_wrapping_takes_the_tensor_even_if_it_fails():
    good, bad = Producer((3,)), Producer((3,), lanes=2)
    assert wrap(OURS, byref(good.tensor)).tolist() == [0, 1, 2]
    with pytest.raises(BufferError, match="lanes"):
        wrap(OURS, byref(bad.tensor))
    assert (good.deletions, bad.deletions) == (1, 1)


def allocate(extents, **fields):
    prototype, tensor, errors = Producer(extents, data=None, **fields), Managed(), []
    set_error = SetError(lambda context, kind, message: errors.append((context, kind)))
    return OURS.allocate(bare(prototype.tensor), byref(tensor), 42, set_error), tensor, errors


@pytest.mark.parametrize("extents", [(), (0, 3), (2, 3)])
def test_allocation(extents):
    code, tensor, errors = allocate(extents)
    assert (code, errors) == (0, [])
    array = wrap(OURS, tensor)
    array[...] = 5
    np.testing.assert_array_equal(np.asarray(array), np.full(extents, 5, np.int32), strict=True)


@pytest.mark.parametrize(
    ("extents", "fields", "kind"),
    [
        ((2,), {"device_type": 10}, b"BufferError"),
        ((2,), {"lanes": 2}, b"BufferError"),
        ((2,), {"bits": 24}, b"BufferError"),
        ((-1,), {}, b"BufferError"),
        ((2**50,), {}, b"MemoryError"),
    ],
)
def test_a_refused_allocation(extents, fields, kind):
    code, tensor, errors = allocate(extents, **fields)
    assert (code, bool(tensor), errors) == (-1, False, [(42, kind)])


def test_pytorchs_table_is_used(monkeypatch, device):
    monkeypatch.setattr(torch.Tensor, "__dlpack__", None)
    assert sw.from_dlpack(torch.arange(3), device=device).tolist() == [0, 1, 2]


def test_pytorchs_refusals_still_hold():
    conjugate = torch.tensor([1j]).conj()
    recording, sparse = torch.ones(2, requires_grad=True), torch.ones(2).to_sparse()
    for tensor in (conjugate, conjugate.imag, recording, sparse):
        with pytest.raises(BufferError):
            sw.from_dlpack(tensor)


def test_a_subclass_keeps_its_own_method():
    class Other(torch.Tensor):
        def __dlpack__(self, **keywords):
            return np.array([5]).__dlpack__(**keywords)

    assert sw.from_dlpack(torch.ones(1).as_subclass(Other)).tolist() == [5]


@pytest.mark.parametrize("has_older", [True, False])
def test_a_table_of_a_later_version(has_older):
    def give(producer, out):
        out[0] = ctypes.pointer(producer.tensor)
        calls.append(producer)
        return 0

    calls, older = [], Table(major=1, export=Export(give))
    later = Table(major=2, previous=ctypes.addressof(older) if has_older else None)

    class WithTable(Producer):
        __dlpack_c_exchange_api__ = new_capsule(ctypes.addressof(later), TABLE_NAME, None)

    producer = WithTable((2,))
    assert sw.from_dlpack(producer).tolist() == [0, 1]
    assert (len(calls), producer.deletions) == (has_older, 1)
