"""DLPack with NumPy, PyTorch and tensors that are built field by field."""

import ctypes
import enum
import sys
import weakref

import ml_dtypes
import numpy as np
import pytest
import torch

import stridewise as sw
from dlpack_support import (
    CAPSULE_NAME,
    CPU,
    FLOAT8,
    IS_COPIED,
    READ_ONLY,
    Deleter,
    Legacy,
    Producer,
    capsule_pointer,
    exported_flags,
    take_tensor,
)
from support import (
    DTYPES,
    ROOT,
    STORAGE_DTYPES,
    Counters,
    assert_same,
    random_values,
    run_python,
    upload,
)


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


@pytest.mark.parametrize("name", [name for name in FLOAT8 if hasattr(torch, name)])
def test_float8_with_pytorch(name, device):
    tensor = torch.arange(256, dtype=torch.uint8).view(getattr(torch, name))
    array = sw.from_dlpack(tensor, device=device)
    assert array.dtype == name
    np.testing.assert_array_equal(array.tolist(), tensor.double().tolist())
    back = torch.from_dlpack(array.to_device("local-task")[::-1])
    assert (back.dtype, back.view(torch.uint8).tolist()) == (tensor.dtype, [*range(255, -1, -1)])


@pytest.mark.parametrize("name", ["bfloat16", *FLOAT8])
def test_numpy_with_ml_dtypes(name, device):
    x = np.array([[1, 2, 4], [8, 0.5, 0.25]], getattr(ml_dtypes, name))[:, ::-1]
    array = sw.asarray(x, device=device)
    back = np.asarray(array)
    assert (array.dtype, back.dtype, back.tobytes()) == (name, x.dtype, x.tobytes())
    if device.properties["host_memory"]:
        assert np.shares_memory(back, x)
    scalar = sw.asarray(x[0, 0], device=device)
    assert (scalar.dtype, scalar.shape, scalar.tobytes()) == (name, (), x[0, 0].tobytes())


def test_numpy_without_ml_dtypes(monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with pytest.raises(TypeError, match="ml_dtypes"):
        np.asarray(sw.ones(2, sw.bfloat16))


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


def test_pytorch_gets_a_copy_of_memory_that_must_not_be_written():
    text = bytes(range(4))
    for convert in (torch.from_dlpack, torch.as_tensor):
        tensor = convert(sw.asarray(text))
        tensor += 1
        assert (tensor.tolist(), list(text)) == ([1, 2, 3, 4], [0, 1, 2, 3])
    address = np.frombuffer(text, np.uint8).ctypes.data
    assert torch.from_dlpack(sw.asarray(text), copy=False).data_ptr() == address
    assert np.from_dlpack(sw.asarray(text)).ctypes.data == address

    huge = torch.from_dlpack(sw.asarray(np.broadcast_to(np.arange(3), (1 << 40, 3))))
    assert (huge.shape, huge[-1].tolist()) == ((1 << 40, 3), [0, 1, 2])
    assert torch.from_dlpack(sw.asarray(np.broadcast_to(1, (0, 3)))).shape == (0, 3)
    writable = np.zeros(3)
    repeated = torch.from_dlpack(sw.broadcast_to(sw.asarray(writable), (2, 3)))
    assert repeated.data_ptr() == writable.ctypes.data


def test_pytorch_gets_a_copy_of_a_reversed_view(cpu):
    array = sw.asarray([1, 2, 3], device=cpu)[::-1]
    assert exported_flags(array) == IS_COPIED
    assert torch.from_dlpack(array).tolist() == [3, 2, 1]
    with pytest.raises(BufferError):
        array.__dlpack__(max_version=(1, 0), copy=False)


def test_pytorch_survives_every_negative_stride(cpu):
    x = np.arange(12).reshape(3, 4)
    array = sw.asarray(x, device=cpu)
    back, whole = slice(None, None, -1), slice(None)
    for index in [(whole, back), (slice(0, None, -1), whole), (slice(0, 0, -1), back), (back, 1)]:
        for producer in (array[index], array[index].__dlpack__()):
            assert_same(torch.from_dlpack(producer).clone().numpy(), x[index])
    with pytest.raises(BufferError, match="negative strides"):
        torch.from_dlpack(array[::-1], copy=False)


@pytest.mark.parametrize(
    ("max_version", "name"),
    [(None, "dltensor"), ((0, 8), "dltensor")]
    + [(version, "dltensor_versioned") for version in [(1, 0), (1, 3), (1, 99), (2, 0)]],
)
def test_the_consumer_chooses_the_capsule(max_version, name, device):
    host = (enum.IntEnum("DeviceType", {"CPU": 1}).CPU, 0)
    for stream in (None, -1):
        array = sw.asarray([1], device=device)
        capsule = array.__dlpack__(stream=stream, max_version=max_version, dl_device=host)
        assert capsule_pointer(capsule, name.encode())


def test_only_a_copy_is_flagged_as_one(cpu):
    array = sw.broadcast_to(sw.ones(3, device=cpu), (2, 3))
    assert [exported_flags(array, copy=copy) for copy in (None, False, True)] == [
        READ_ONLY,
        READ_ONLY,
        IS_COPIED,
    ]


def test_a_producers_copy_is_not_copied_again(cpu):
    producer = Producer((2,), flags=IS_COPIED)
    with pytest.raises(BufferError, match="made a copy"):
        sw.from_dlpack(producer, device=cpu, copy=False)
    sw.from_dlpack(producer, device=cpu, copy=True)[0] = 7
    assert producer.memory[0] == 7
    assert producer.deletions == 1


def test_a_deleter_runs_once_on_a_thread_that_python_does_not_know(cpu):
    libc = ctypes.CDLL(None)
    for _ in range(20):
        producer = Producer((4,))
        array = sw.from_dlpack(producer, device=cpu)
        tensors = [take_tensor(array[i:]) for i in range(4)]
        assert {(tensor.major, tensor.minor) for tensor in tensors} == {(1, 3)}
        del array
        assert producer.deletions == 0
        threads = [ctypes.c_void_p() for _ in tensors]
        for thread, tensor in zip(threads, tensors, strict=True):
            arguments = (None, tensor.deleter, ctypes.byref(tensor))
            assert libc.pthread_create(ctypes.byref(thread), *arguments) == 0
        for thread in threads:
            libc.pthread_join(thread, None)
        assert producer.deletions == 1


def test_a_deleter_spares_an_exception_that_is_on_its_way():
    producer = Producer((2,))
    with pytest.raises(ZeroDivisionError):
        print(sw.from_dlpack(producer), 1 / 0)
    assert producer.deletions == 1


def test_deleters_during_and_after_the_interpreters_exit(device):
    source = f"""
        import ctypes, sys, threading
        sys.path.append({str(ROOT / "tests" / "python")!r})
        import numpy as np
        import stridewise as sw
        from dlpack_support import Producer, take_tensor

        producers = [Producer((2,)), Producer((2,))]
        alive = sw.from_dlpack(producers[0])
        own = sw.asarray([1], device="{device}")
        for source in (producers[1], np.ones(2), bytearray(2), own.to_device("local-task")):
            tensor = take_tensor(sw.asarray(source))
            ctypes.CDLL(None)["__cxa_atexit"](tensor.deleter, ctypes.byref(tensor), None)

        def copy_for_ever():
            while True:
                sw.from_dlpack(np.ones(2), device="{device}", copy=True)
                started.set()

        started = threading.Event()
        for _ in range(4):
            threading.Thread(target=copy_for_ever, daemon=True).start()
        started.wait()
        print(sum(range(10**6)))
    """
    assert run_python(source) == "499999500000\n"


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
        ((2,), {"device_type": 10}),
        ((2,), {"device_type": 7}),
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


def test_asarray_converts_an_unknown_gpus_tensor_through_the_host(device):
    class Rocm:
        def __init__(self):
            self.on_host, self.on_gpu = Producer([3]), Producer([3], device_type=10)

        def __dlpack_device__(self):
            return 10, 0

        def __dlpack__(self, dl_device=None, **_):
            return (self.on_host if dl_device == CPU else self.on_gpu).capsule

    tensor = Rocm()
    array = sw.asarray(tensor, sw.float32, device=device)
    assert (array.device, array.dtype, array.tolist()) == (device, sw.float32, [0, 1, 2])
    sw.synchronize(device)
    assert tensor.on_host.deletions == 1


def test_naming_a_device_asks_a_gpu_producer_for_host_memory(device):
    class Foreign:
        array = sw.asarray([1, 2], device=device)
        __dlpack__ = array.__dlpack__
        __dlpack_device__ = array.__dlpack_device__

    assert sw.from_dlpack(Foreign(), device="local-sync").tolist() == [1, 2]
