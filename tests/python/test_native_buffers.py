"""Buffers by their native handles, and our own tensors through DLPack, on the GPU drivers."""

import weakref

import numpy as np
import pytest
import torch

import stridewise as sw

KINDS = {"vulkan": "VkBuffer", "opencl": "cl_mem", "level-zero": "pointer", "cuda": "CUdeviceptr"}
on_gpus = pytest.mark.drivers(*KINDS)
COUNT = np.arange(1 << 14, dtype=np.int32)
SIZE = COUNT.nbytes


@pytest.fixture
def buffer(device):
    buffer = sw.Buffer(SIZE, device)
    buffer.write(COUNT)
    return buffer


@pytest.fixture
def wrap(driver, buffer):
    handle = {KINDS[driver]: buffer.native_handle(KINDS[driver])}
    return lambda size=SIZE, **more: sw.Buffer.wrap_native(size, buffer.device, **handle | more)


def words(buffer):
    return buffer.view(sw.int32, buffer.size // 4)


@on_gpus
def test_a_wrap_at_an_offset_is_those_bytes(driver, buffer, wrap):
    part = wrap(16, offset=1024)
    assert (buffer.native_handle("offset"), part.native_handle("offset")) == (0, 1024)
    assert part.native_handle(KINDS[driver]) == buffer.native_handle(KINDS[driver])
    array = words(part)
    array *= -1
    part.write(np.int32(7).tobytes(), 4)
    assert part.read() == np.int32([-256, 7, -258, -259]).tobytes()
    assert words(buffer)[255:261].tolist() == [255, -256, 7, -258, -259, 260]


@on_gpus
def test_aliases_are_ordered_and_overlap_as_one_buffer(buffer, wrap):
    expected = COUNT.copy()
    ours, whole, tail = words(buffer), words(wrap()), words(wrap(SIZE - 1024, offset=1024))
    for target, source, start, end in [(tail, whole, 256, None), (ours, tail, 0, -256)]:
        whole += 1
        target[: tail.size] = source[: tail.size][::-1]
        expected += 1
        expected[start:end] = expected[256 - start :][: tail.size][::-1].copy()
    wrap().copy_to(buffer, length=SIZE - 8, target_offset=8)
    expected[2:] = expected[:-2].copy()
    np.testing.assert_array_equal(np.asarray(ours), expected)


@on_gpus
def test_the_owner_lasts_as_long_as_the_wrap(device, wrap):
    owner = np.zeros(1)
    alive = weakref.ref(owner)
    array = words(wrap(owner=owner, read_only=True))
    del owner
    with pytest.raises(ValueError, match="read-only"):
        array += 1
    total = array[:4] + 1
    assert alive() is not None
    del array
    sw.synchronize(device)
    assert (total.tolist(), alive()) == ([1, 2, 3, 4], None)


@on_gpus
def test_bad_wraps_and_kinds(driver, device, buffer, wrap):
    for error, text, call in [
        (IndexError, "reach past", lambda: wrap(1 << 30)),
        (IndexError, "reach past", lambda: wrap(offset=2**64 - 1024)),
        (ValueError, "no multiple", lambda: wrap(4, offset=4)),
        (ValueError, "is unknown", lambda: wrap(other=1)),
        (ValueError, "is unknown", lambda: sw.Buffer.wrap_native(4, device, size=1, device=1)),
        (ValueError, "is null", lambda: wrap(**{KINDS[driver]: 0})),
        (ValueError, "is missing", lambda: sw.Buffer.wrap_native(4, device)),
        (ValueError, KINDS[driver], lambda: buffer.native_handle("other")),
        (ValueError, "empty", lambda: sw.Buffer(0, device).native_handle(KINDS[driver])),
    ]:
        with pytest.raises(error, match=text):
            call()


@pytest.mark.drivers("vulkan", "level-zero")
def test_memory_of_another_context_is_refused(driver, wrap):
    stranger = {"VkDevice": 8} if driver == "vulkan" else {"pointer": COUNT.ctypes.data}
    with pytest.raises(ValueError, match="adopt that first"):
        wrap(4, **stranger)


def test_a_cpu_has_no_native_buffers(cpu):
    with pytest.raises(ValueError, match="no native handles"):
        sw.Buffer(4, cpu).native_handle("pointer")
    with pytest.raises(NotImplementedError, match="no native buffers"):
        sw.Buffer.wrap_native(4, cpu, pointer=COUNT.ctypes.data)


class Relay:
    """Passes an array's tensors on, as a wrapper of another library would."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@on_gpus
def test_our_own_tensors_come_back_without_a_copy(device):
    array = sw.reshape(sw.asarray(COUNT[:12], device=device, copy=True), (3, 4))
    assert array.__dlpack_device__()[0] != 14  # kDLOneAPI means a SYCL context
    shared = sw.from_dlpack(Relay(array[1:, 1::2].T), device=device, copy=False)
    copied = sw.from_dlpack(Relay(array[::-1]), device=device, copy=True)
    shared *= -1
    assert array.tolist() == [[0, 1, 2, 3], [4, -5, 6, -7], [8, -9, 10, -11]]
    assert copied.tolist() == COUNT[:12].reshape(3, 4)[::-1].tolist()
    assert sw.from_dlpack(Relay(array[:0]), device=device).shape == (0, 4)
    if not device.properties["host_memory"]:
        assert sw.from_dlpack(Relay(array)).device == device


@on_gpus
def test_pytorch_refuses_a_device_that_it_lacks_without_harm(device):
    array = sw.asarray([1, 2], device=device)
    if array.__dlpack_device__()[0] not in (1, 2):
        with pytest.raises((RuntimeError, BufferError, ImportError)):
            torch.from_dlpack(array).tolist()
    assert (array + 1).tolist() == [2, 3]
