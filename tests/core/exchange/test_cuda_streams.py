"""Arrays of the cuda driver as other libraries' tensors, and theirs as ours, on a mock."""

import ctypes
from contextlib import contextmanager

import mock_vulkan  # noqa: F401 - The GPUs' identities are read once, so this comes first.
import numpy as np
import pytest

import stridewise as sw
from dlpack_support import IS_COPIED, READ_ONLY, ManagedTensor, capsule_pointer, new_capsule
from mock_cuda import (
    CUDA,
    DEFAULT_STREAM,
    SIDE_STREAM,
    Consumer,
    Tensor,
    call,
    copy_later,
    library,
    reset,
    state,
)

device = sw.Device("cuda:1")
COUNTED, SEVENS = np.arange(100, dtype=np.int32), np.full(100, 7, np.int32)
API_NAME = b"dlpack_exchange_api"


def count():
    return sw.arange(100, dtype=sw.int32, device=device)


@contextmanager
def no_host_wait():
    state.is_paused = 1
    yield
    assert state.is_paused == 1, "the host has waited"
    state.is_paused = 0


@pytest.fixture(autouse=True)
def leaves_nothing_behind():
    yield
    reset()
    device.trim()
    assert (state.misuses, library.mock_context_depth()) == (0, 0)
    assert device.properties["bytes_in_use"] == device.properties["bytes_pooled"] == 0


@pytest.mark.parametrize("stream", [None, DEFAULT_STREAM, SIDE_STREAM], ids=["none", "1", "side"])
@pytest.mark.parametrize("keywords", [{}, {"device": device, "copy": False}])
def test_a_round_trip_is_in_order_without_the_host(stream, keywords):
    memory, seen = np.zeros(100, np.int32), np.zeros(100, np.int32)
    copy_later(memory, COUNTED)
    tensor, allocations = Tensor(memory), device.properties["allocations"]
    with no_host_wait():
        result = sw.from_dlpack(tensor, **keywords) + 1
        consumer = Consumer(result, stream=stream)
        copy_later(seen, consumer.values, stream or DEFAULT_STREAM)
    assert (result.device, tensor.streams, tensor.deletions) == (device, [DEFAULT_STREAM], 0)
    call("cuStreamSynchronize", stream or DEFAULT_STREAM)
    assert seen.tolist() == list(range(1, 101))
    assert device.properties["allocations"] == allocations + 1
    consumer.release()
    sw.synchronize(device)
    assert tensor.deletions == 1


def test_both_sides_may_go_on_writing_on_the_default_stream():
    memory, seen = np.zeros(100, np.int32), np.zeros(100, np.int32)
    tensor = Tensor(memory)
    with no_host_wait():
        array = sw.from_dlpack(tensor)
        copy_later(memory, SEVENS, DEFAULT_STREAM)
        array *= 2
        copy_later(seen, memory, DEFAULT_STREAM)
    call("cuStreamSynchronize", DEFAULT_STREAM)
    assert set(seen) == {14}
    del array
    sw.synchronize(device)


def test_a_loop_of_exchanges_gives_tensors_back_and_reuses_memory():
    waits, tensors, addresses = state.waits, [Tensor(COUNTED) for _ in range(20)], set()
    for tensor in tensors:
        with Consumer(sw.from_dlpack(tensor) + 1) as consumer:
            addresses.add(consumer.tensor.data)
    assert (state.waits, len(addresses)) == (waits, 1)
    assert sum(tensor.deletions for tensor in tensors) >= 17
    sw.synchronize(device)


@pytest.mark.parametrize("stream", [DEFAULT_STREAM, SIDE_STREAM, -1], ids=["1", "side", "-1"])
@pytest.mark.parametrize("fate", ["written", "recycled", "freed"])
def test_a_consumers_late_read_comes_before_the_memory_is(fate, stream):
    array, seen = count(), np.zeros(100, np.int32)
    with Consumer(array, stream=stream) as consumer:
        copy_later(seen, consumer.values, SIDE_STREAM if stream == -1 else stream)
    if fate == "written":
        array[...] = 7
    else:
        del array
        sw.full(100, 7, sw.int32, device=device) if fate == "recycled" else device.trim()
    sw.synchronize(device)
    library.mock_run_pending()
    assert seen.tolist() == list(range(100))


def test_a_consumer_that_names_no_stream_is_waited_for_during_its_loan():
    array = count()
    with Consumer(array, stream=-1) as consumer:
        assert consumer.values.tolist() == list(range(100))
        copy_later(consumer.values, SEVENS)
        assert array.tolist() == SEVENS.tolist()


class TakesOnlyAStream(Tensor):
    def __dlpack__(self, stream=None):
        return super().__dlpack__(stream)


class TakesNothing(Tensor):
    def __dlpack__(self):
        return super().__dlpack__()


@pytest.mark.parametrize(("kind", "waits"), [(TakesOnlyAStream, 0), (TakesNothing, 1)])
def test_older_producers_are_followed_too(kind, waits):
    memory, before = np.zeros(100, np.int32), state.waits
    copy_later(memory, SEVENS)
    tensor = kind(memory)
    assert (sw.from_dlpack(tensor).tolist(), state.waits) == (SEVENS.tolist(), before + waits)


@pytest.mark.parametrize(
    ("stream", "asked"), [(None, []), (SIDE_STREAM, [DEFAULT_STREAM])], ids=["default", "side"]
)
def test_a_producers_c_table_serves_while_it_works_on_the_default_stream(stream, asked):
    out = ctypes.POINTER(ctypes.c_void_p)

    @ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, out)
    def export(producer, result):
        result[0] = ctypes.addressof(producer.tensor)
        return 0

    @ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int, out)
    def work_stream(_type, _id, result):
        result[0] = stream
        return 0

    entries = [ctypes.cast(entry, ctypes.c_void_p) for entry in (export, work_stream)]
    table = (ctypes.c_void_p * 7)(1, None, None, entries[0], None, None, entries[1])

    class WithTable(Tensor):
        __dlpack_c_exchange_api__ = new_capsule(ctypes.addressof(table), API_NAME, None)

    memory = np.zeros(100, np.int32)
    copy_later(memory, SEVENS, stream or DEFAULT_STREAM)
    tensor = WithTable(memory)
    with no_host_wait():
        array = sw.from_dlpack(tensor)
    assert (array.tolist(), tensor.streams) == (SEVENS.tolist(), asked)
    del array


@pytest.mark.parametrize("dtype", ["uint8", "float16", "complex128"])
def test_any_strides_and_offsets_are_shared(dtype):
    memory = np.arange(5 * 6 * 17).reshape(5, 6, 17).astype(dtype)
    for view in (memory[1:], memory[::-1, 1:, ::-3], memory.T, memory[1, 2, 3, ...], memory[:0]):
        tensor, expected = Tensor(view), view * 2
        array = sw.from_dlpack(tensor, copy=False)
        array += array
        del array
        sw.synchronize(device)
        np.testing.assert_array_equal(view, expected, strict=True)


def test_tensors_that_overlap_are_known_to():
    memory = np.arange(3000, dtype=np.int32)
    tensors = Tensor(memory[1:]), Tensor(memory[:-1])
    later, earlier = map(sw.from_dlpack, tensors)
    later[...] = earlier
    assert later.tolist() == list(range(2999))
    del later, earlier


def test_an_imported_part_that_is_lent_on_does_not_hide_the_whole():
    memory = COUNTED.copy()
    part, whole = Tensor(memory[:10]), Tensor(memory)
    with Consumer(sw.from_dlpack(part)) as consumer:
        assert consumer.tensor.data == memory.ctypes.data
        assert sw.from_dlpack(whole).tolist() == list(range(100))


def test_our_own_memory_comes_back_and_keeps_its_flags():
    array = count()
    with Consumer(array, stream=SIDE_STREAM) as consumer:
        copy_later(consumer.values, SEVENS)
        tensor = Tensor(consumer.values[90:10:-40])
        back = sw.from_dlpack(tensor, copy=False)
        back += 1
        assert (array[50::20].tolist(), tensor.deletions) == ([8, 7, 8], 1)
    with Consumer(sw.broadcast_to(array, (2, 100))) as consumer:
        assert consumer.tensor.flags == READ_ONLY
        tensor = Tensor(consumer.values[0])
        back = sw.from_dlpack(tensor)
    with pytest.raises(ValueError, match="read-only"):
        back += 1


def test_a_copy_for_a_consumer_is_in_order_too():
    with no_host_wait():
        consumer = Consumer(count()[::-1], stream=SIDE_STREAM)
    call("cuStreamSynchronize", SIDE_STREAM)
    assert (consumer.tensor.flags, consumer.values[0]) == (IS_COPIED, 99)
    consumer.release()


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"device_id": 2}, "no such device"),
        ({"data": None}, "null"),
        ({"data": 4096}, "no memory that this GPU can reach"),
    ],
)
def test_a_refused_import_leaves_the_tensor(fields, words):
    tensor = Tensor(SEVENS, **fields)
    with pytest.raises(BufferError, match=words):
        sw.from_dlpack(tensor)
    assert tensor.deletions == 0


def test_managed_memory_is_shared_with_a_named_gpu():
    memory = np.zeros(100, np.int32)
    copy_later(memory, SEVENS)
    tensor = Tensor(memory, device_type=13, device_id=0)
    array = sw.from_dlpack(tensor, device=device, copy=False)
    array += 1
    del array
    sw.synchronize(device)
    assert set(memory) == {8}


def test_the_c_exchange_api():
    table = capsule_pointer(sw.Array.__dlpack_c_exchange_api__, API_NAME)
    entries = (ctypes.c_void_p * 7).from_address(table)
    allocate = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 4)(entries[2])
    wrap = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(entries[4])
    prototype, made, result = Tensor(SEVENS), ctypes.c_void_p(), ctypes.py_object()
    bare = ctypes.addressof(prototype.tensor) + ManagedTensor.data.offset
    assert allocate(bare, ctypes.byref(made), None, None) == 0
    tensor = ManagedTensor.from_address(made.value)
    assert (tensor.device_type, tensor.device_id) == CUDA
    call("mock_enqueue_copy", tensor.data, SEVENS.ctypes.data, SEVENS.nbytes, SIDE_STREAM)
    assert wrap(made, ctypes.byref(result)) == 0
    array = result.value
    ctypes.pythonapi.Py_DecRef(result)
    assert (array.device, array.tolist()) == (device, SEVENS.tolist())
    describe = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)(entries[5])
    with pytest.raises(BufferError, match="managed tensor"):
        describe(array, bare)
