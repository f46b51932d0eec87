"""A queue's native handles, and its waits for and signals of an application's semaphores."""

import contextlib
import ctypes
import time
from ctypes import Structure, byref, c_int32, c_uint32, c_uint64, c_void_p

import numpy as np
import pytest

import queue_support as c
import stridewise as sw
from support import assert_same, upload

GPU_DRIVERS = ("vulkan", "opencl", "level-zero")
PATIENCE_NS = 60 * 10**9


def described(*fields):
    """A struct that begins as those of Vulkan and of Level Zero do."""
    kind, chain, *rest = fields
    types = [c_int32, c_void_p, *map(type, rest)]
    struct = type("Struct", (Structure,), {"_fields_": [(f"f{i}", t) for i, t in enumerate(types)]})
    return struct(kind, chain and ctypes.addressof(chain), *rest)


def native_handle(device, kind):
    return c.answer("sw_device_native_handle", c.device_handle(device), kind)


def succeed(result):
    assert result == 0


class VulkanSemaphore:
    kind = b"VkSemaphore"

    def __init__(self, device):
        self.api, self.device = ctypes.CDLL("libvulkan.so.1"), native_handle(device, b"VkDevice")
        timeline = described(1000207002, None, c_int32(1), c_uint64(0))
        self.handle = c_void_p()
        info = described(9, timeline, c_uint32(0))
        succeed(self.api.vkCreateSemaphore(self.device, byref(info), None, byref(self.handle)))

    def signal(self):
        info = described(1000207005, None, self.handle, c_uint64(1))
        succeed(self.api.vkSignalSemaphore(self.device, byref(info)))

    def wait(self, timeout_ns):
        handles, values = ctypes.pointer(self.handle), ctypes.pointer(c_uint64(1))
        info = described(1000207004, None, c_uint32(0), c_uint32(1), handles, values)
        return self.api.vkWaitSemaphores(self.device, byref(info), c_uint64(timeout_ns)) == 0

    def close(self):
        self.api.vkDestroySemaphore(self.device, self.handle, None)


class OpenClEvent:
    kind = b"cl_event"

    def __init__(self, device):
        self.api = ctypes.CDLL("libOpenCL.so.1")
        self.api.clCreateUserEvent.restype = c_void_p
        context = native_handle(device, b"cl_context")
        self.handle = c_void_p(self.api.clCreateUserEvent(context, None))

    def signal(self):
        succeed(self.api.clSetUserEventStatus(self.handle, 0))

    def close(self):
        self.api.clReleaseEvent(self.handle)


class LevelZeroEvent:
    kind = b"ze_event_handle_t"

    def __init__(self, device):
        self.api = ctypes.CDLL("libze_loader.so.1")
        context = native_handle(device, b"ze_context_handle_t")
        self.pool, self.handle = c_void_p(), c_void_p()
        host_visible, host_scope = c_uint32(1), c_uint32(4)
        info = described(0x10, None, host_visible, c_uint32(1))
        succeed(self.api.zeEventPoolCreate(context, byref(info), 0, None, byref(self.pool)))
        info = described(0x11, None, c_uint32(0), host_scope, host_scope)
        succeed(self.api.zeEventCreate(self.pool, byref(info), byref(self.handle)))

    def signal(self):
        succeed(self.api.zeEventHostSignal(self.handle))

    def wait(self, timeout_ns):
        return self.api.zeEventHostSynchronize(self.handle, c_uint64(timeout_ns)) == 0

    def close(self):
        self.api.zeEventDestroy(self.handle)
        self.api.zeEventPoolDestroy(self.pool)


def new_semaphore(device):
    kinds = {"vulkan": VulkanSemaphore, "opencl": OpenClEvent, "level-zero": LevelZeroEvent}
    return kinds[device.properties["driver"]](device)


def enqueue(action, device, kind, handle):
    with c.default_queue(device) as queue:
        c.call(f"sw_queue_{action}_native", queue, byref(c.NativeHandle(kind, handle)), c_uint64(1))


@pytest.fixture
def semaphores(device):
    with contextlib.ExitStack() as stack:
        pair = [stack.enter_context(contextlib.closing(new_semaphore(device))) for _ in range(2)]
        yield pair
        sw.synchronize(device, timeout=60)


@pytest.mark.drivers(*GPU_DRIVERS)
def test_a_wait_may_come_before_its_signal_and_never_blocks_the_caller(device, semaphores):
    go, _ = semaphores
    x = upload(np.arange(8, dtype=np.int32), device)
    x += 1
    sw.synchronize(device)
    enqueue("wait", device, go.kind, go.handle.value)
    for _ in range(70):  # more batches than back-pressure would allow
        x += 1
        with pytest.raises(TimeoutError):
            sw.synchronize(device, timeout=0)
    with pytest.raises(TimeoutError):
        sw.synchronize(device, timeout=0.1)
    device.trim()
    go.signal()
    assert_same(x, np.arange(71, 79, dtype=np.int32))


@pytest.mark.drivers("vulkan", "level-zero")
@pytest.mark.parametrize("is_held", [False, True])
def test_a_signal_follows_the_work_with_no_further_call(device, semaphores, is_held):
    go, done = semaphores
    x = upload(np.arange(8, dtype=np.int32), device)
    with c.held(device) if is_held else contextlib.nullcontext():
        enqueue("wait", device, go.kind, go.handle.value)
        x += 1
        enqueue("signal", device, done.kind, done.handle.value)
    assert not done.wait(20_000_000)
    go.signal()
    # The test driver runs only what was submitted before a wait began.
    assert any(done.wait(PATIENCE_NS // 1000) for _ in range(1000))
    assert_same(x, np.arange(1, 9, dtype=np.int32))


@pytest.mark.drivers("vulkan")
def test_the_signal_comes_although_the_work_has_failed(device, semaphores):
    done, _ = semaphores
    sw.take(sw.arange(4, device=device), sw.asarray([9], device=device))
    enqueue("signal", device, done.kind, done.handle.value)
    assert done.wait(PATIENCE_NS)
    with pytest.raises(IndexError):
        sw.synchronize(device)


@pytest.mark.drivers(*GPU_DRIVERS)
def test_exit_does_not_wait_for_ever_for_a_signal(device):
    source = f"""
        import threading, time
        import stridewise as sw
        from test_native_semaphores import enqueue, new_semaphore
        device = sw.Device("{device}")
        x = sw.arange(8, dtype=sw.int32, device=device) + 1
        sw.synchronize()
        never = new_semaphore(device)
        enqueue("wait", device, never.kind, never.handle.value)
        threading.Thread(target=(x + 1).tolist, daemon=True).start()
        time.sleep(0.1)
        print(time.monotonic())
    """
    ended = float(c.run_with_helpers(source))
    assert time.monotonic() - ended < 30


def test_other_kinds_and_null_are_refused(device):
    with pytest.raises(c.StatusError, match=r"takes (no native )?semaphores") as refusal:
        enqueue("wait", device, b"pthread_cond_t", 1)
    assert refusal.value.code == c.UNSUPPORTED
    with pytest.raises(c.StatusError, match="'kind' is null"):
        enqueue("signal", device, None, 1)
    with (
        c.default_queue(device) as queue,
        pytest.raises(c.StatusError, match="'semaphore' is null"),
    ):
        c.call("sw_queue_wait_native", queue, None, c_uint64(1))


@pytest.mark.drivers("opencl")
def test_a_refused_semaphore_leaves_the_queue_usable(device, semaphores):
    event, _ = semaphores
    with pytest.raises(c.StatusError, match="cannot signal a cl_event") as refusal:
        enqueue("signal", device, event.kind, event.handle.value)
    assert refusal.value.code == c.UNSUPPORTED
    with pytest.raises(c.StatusError, match="cl_event is null") as refusal:
        enqueue("wait", device, event.kind, 0)
    assert refusal.value.code == c.INVALID_ARGUMENT
    assert upload(np.arange(3), device).tolist() == [0, 1, 2]


def test_native_handles_of_a_queue(device, driver):
    kinds = {
        "vulkan": "VkQueue",
        "opencl": "cl_command_queue",
        "level-zero": "ze_command_queue_handle_t",
        "cuda": "CUstream",
    }
    with c.default_queue(device) as queue:
        with pytest.raises(c.StatusError, match=kinds.get(driver, "no native handles")) as refusal:
            c.answer("sw_queue_native_handle", queue, b"HWND")
        assert refusal.value.code == c.NOT_FOUND
        if driver not in kinds:
            return
        handle = c.answer("sw_queue_native_handle", queue, kinds[driver].encode())
    assert handle.value
    if driver == "vulkan":
        succeed(ctypes.CDLL("libvulkan.so.1").vkQueueWaitIdle(handle))
    elif driver == "opencl":
        succeed(ctypes.CDLL("libOpenCL.so.1").clFinish(handle))
