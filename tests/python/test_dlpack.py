"""DLPack with NumPy, PyTorch and tensors that are built field by field."""

import ctypes
import weakref

import numpy as np
import pytest
import torch

import stridewise as sw
from support import DTYPES, STORAGE_DTYPES, Counters, assert_same, random_values, upload

CPU = (1, 0)
READ_ONLY, IS_COPIED = 1, 2
Deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class ManagedTensor(ctypes.Structure):
    """DLManagedTensorVersioned, with its nested structs laid flat."""

    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", Deleter),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


CAPSULE_NAME = b"dltensor_versioned"
new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Producer:
    """Offers the int32 values 0 to 11 without strides, and counts the calls of its deleter."""

    def __init__(self, extents, **fields):
        self.memory = np.arange(12, dtype=np.int32)
        self.deletions = 0
        defaults = {
            "major": 1,
            "deleter": Deleter(self.delete),
            "data": self.memory.ctypes.data,
            "device_type": 1,
            "ndim": len(extents),
            "bits": 32,
            "lanes": 1,
            "shape": (ctypes.c_int64 * len(extents))(*extents),
        }
        self.tensor = ManagedTensor(**defaults | fields)
        self.capsule = new_capsule(ctypes.addressof(self.tensor), CAPSULE_NAME, None)

    def delete(self, _):
        self.deletions += 1

    def __dlpack__(self, **_):
        return self.capsule


class Legacy:
    """A producer from before DLPack 1.0."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


def exported_flags(array, **keywords):
    capsule = array.__dlpack__(max_version=(1, 0), **keywords)
    return ManagedTensor.from_address(capsule_pointer(capsule, CAPSULE_NAME)).flags


@pytest.mark.parametrize("dtype", DTYPES + STORAGE_DTYPES)
def test_round_trips(dtype, device, rng):
    x = random_values(rng, (3, 4), dtype)
    for producer in (x, Legacy(x), torch.from_numpy(x)):
        array = sw.from_dlpack(producer, device=device)
        assert (array.device, array.dtype) == (device, dtype)
        assert_same(np.from_dlpack(array, device="cpu"), x)
        host = array.to_device("local-task")
        assert_same(np.from_dlpack(Legacy(host)), x)
        assert_same(torch.from_dlpack(host).numpy(), x)


def test_bfloat16(device):
    tensor = torch.tensor([[1.5, -2.0], [3e38, 0.0]], dtype=torch.bfloat16)
    array = sw.from_dlpack(tensor, device=device)
    assert (array.dtype, array.tolist()) == (sw.bfloat16, tensor.tolist())
    assert torch.equal(torch.from_dlpack(sw.copy(array.T).to_device("local-task")), tensor.T)


def strided_arrays():
    x = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
    misaligned = np.frombuffer(bytearray(2) + x.tobytes(), np.float32, offset=2)
    return [
        x,
        x.T,
        x[::-1, 1:, ::-2],
        x[1, 2, 3, ...],
        x[:0],
        misaligned,
        np.broadcast_to(x[0, 0], (2, 5)),
    ]


def test_any_strides_arrive(device):
    for x in strided_arrays():
        assert_same(sw.from_dlpack(x, device=device) + 1, np.asarray(x + 1))


def test_a_host_import_copies_nothing(cpu):
    for x in strided_arrays():
        counters = Counters(cpu)
        back = np.asarray(sw.from_dlpack(x, device=cpu, copy=False))
        assert (counters["allocations"], counters["dispatches"]) == (0, 0)
        assert back.flags.writeable == x.flags.writeable
        if x.size > 0:
            assert (back.ctypes.data, back.strides) == (x.ctypes.data, x.strides)


def test_writes_show_on_both_sides(cpu):
    tensor = torch.zeros(2, 3)
    array = sw.from_dlpack(tensor.T, device=cpu)
    array[1] = 5
    torch.from_dlpack(array)[2, 0] = 7
    tensor[0, 0] = 1
    assert tensor.tolist() == array.T.tolist() == [[1, 5, 7], [0, 5, 0]]


def test_a_copy_is_independent(device):
    x = np.zeros(3)
    array = sw.from_dlpack(x, device=device, copy=True)
    x += 1
    for exported in (np.from_dlpack(array, device="cpu", copy=True), np.array(array)):
        exported += 2
    sw.from_dlpack(array, copy=True)[...] = 3
    assert array.tolist() == [0, 0, 0]
    assert exported_flags(array, dl_device=CPU, copy=True) == IS_COPIED


def test_memory_is_shared_or_the_exchange_is_refused(device):
    """A GPU may share too, if it and the host reach the same memory."""
    on_host = bool(device.properties["host_memory"])
    array, host = sw.ones(3, device=device), np.ones(3)
    assert (array.__dlpack_device__() == CPU) == on_host
    if not on_host:
        with pytest.raises(BufferError):
            np.from_dlpack(array)
    for error, source, share in [
        (BufferError, host, lambda: sw.from_dlpack(host, device=device, copy=False)),
        (ValueError, host, lambda: sw.asarray(host, device=device, copy=False)),
        (BufferError, array, lambda: np.from_dlpack(array, device="cpu", copy=False)),
        (ValueError, array, lambda: np.asarray(array, copy=False)),
    ]:
        try:
            shared = share()
        except error:
            assert not on_host
            continue
        source += 1
        sw.synchronize(device)
        assert shared.tolist() == source.tolist()


def test_numpy_conversion_with_a_dtype(device):
    array = upload(np.array([1.5, 2.5]), device)
    assert_same(np.asarray(array, np.float32), np.array([1.5, 2.5], np.float32))
    with pytest.raises(ValueError, match="copy"):
        np.asarray(array, np.float32, copy=False)


def test_read_only_stays_so(cpu):
    x = np.arange(3)
    x.flags.writeable = False
    array = sw.from_dlpack(x, device=cpu)
    with pytest.raises(ValueError, match="read-only"):
        array[1:] += 1
    assert exported_flags(array[1:]) == READ_ONLY
    assert not np.shares_memory(np.from_dlpack(Legacy(array)), x)
    with pytest.raises(BufferError):
        array.__dlpack__(copy=False)


def test_pytorch_gets_a_copy_of_a_reversed_view(cpu):
    array = sw.asarray([1, 2, 3], device=cpu)[::-1]
    assert exported_flags(array) == IS_COPIED
    assert torch.from_dlpack(array).tolist() == [3, 2, 1]
    with pytest.raises(BufferError):
        array.__dlpack__(max_version=(1, 0), copy=False)


def test_memory_lives_as_long_as_its_last_user(cpu):
    x = np.arange(4.0)
    alive = weakref.ref(x)
    array = sw.from_dlpack(x, device=cpu)
    assert (array + array).tolist() == sw.fuse(lambda a: a + a)(array).tolist()
    users = [array.__dlpack__(), array.__dlpack__(max_version=(1, 0)), torch.from_dlpack(array[1:])]
    del x, array
    while users:
        assert alive() is not None
        users.pop()
    assert alive() is None


@pytest.mark.parametrize(
    ("extents", "fields", "expected"),
    [
        ((2, 3), {}, [[0, 1, 2], [3, 4, 5]]),
        ((2,), {"byte_offset": 20}, [5, 6]),
        ((2,), {"byte_offset": 2}, [1 << 16, 2 << 16]),
        ((2,), {"byte_offset": 20, "strides": (ctypes.c_int64 * 1)(-3)}, [5, 2]),
        ((), {"shape": None, "byte_offset": 4}, 1),
        ((0, 3), {"data": None}, []),
        ((1,), {"minor": 99}, [0]),
    ],
)
def test_unusual_tensors(extents, fields, expected, device):
    producer = Producer(extents, **fields)
    array = sw.from_dlpack(producer, device=device)
    assert (array.shape, (array + 0).tolist()) == (extents, expected)
    del array
    sw.synchronize(device)
    assert producer.deletions == 1


def test_a_null_deleter(device):
    producer = Producer((2,), deleter=Deleter())
    assert sw.from_dlpack(producer, device=device).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("extents", "fields"),
    [
        ((2,), {"major": 2}),
        ((2,), {"device_type": 2}),
        ((2,), {"lanes": 4}),
        ((2,), {"bits": 24}),
        ((2,), {"code": 99}),
        ((2,), {"data": None}),
        ((2,), {"shape": None}),
        ((2,), {"ndim": -1}),
        ((-1,), {}),
        ((1,) * 33, {}),
        ((2**40, 2**40), {}),
    ],
)
def test_a_refused_tensor_stays_the_producers(extents, fields, device):
    producer = Producer(extents, **fields)
    with pytest.raises(BufferError):
        sw.from_dlpack(producer, device=device)
    assert producer.deletions == 0
    assert capsule_pointer(producer.capsule, CAPSULE_NAME)


def test_a_capsule_is_consumed_once():
    producer = Producer((2,))
    sw.from_dlpack(producer)
    with pytest.raises(BufferError, match="unused"):
        sw.from_dlpack(producer)
    assert producer.deletions == 1


def test_bad_requests():
    array = sw.ones(2)
    with pytest.raises(BufferError):
        array.__dlpack__(dl_device=(2, 0))
    with pytest.raises(ValueError, match="stream"):
        array.__dlpack__(stream=5)
    with pytest.raises(AttributeError, match="__dlpack__"):
        sw.from_dlpack([1, 2])


def test_naming_a_device_asks_a_gpu_producer_for_host_memory(device):
    class Foreign:
        array = sw.asarray([1, 2], device=device)
        __dlpack__ = array.__dlpack__
        __dlpack_device__ = array.__dlpack_device__

    assert sw.from_dlpack(Foreign(), device="local-sync").tolist() == [1, 2]
