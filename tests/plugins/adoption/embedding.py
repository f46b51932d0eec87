"""The part of the C interface that Python does not offer, and checks that suit every driver."""

import ctypes
import threading
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_char_p, c_uint32, c_uint64, c_void_p

import numpy as np
import pytest

import native_support
import stridewise as sw
from stridewise import _core

Callback = ctypes.CFUNCTYPE(None, c_void_p)

library = ctypes.CDLL(_core.__file__)  # which finds the names in the library that it is linked to
library.sw_status_message.restype = c_char_p


class NativeHandle(ctypes.Structure):
    _fields_ = (("kind", c_char_p), ("value", c_uint64))


class Adoption(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("handle_count", c_uint32),
        ("handles", ctypes.POINTER(NativeHandle)),
        ("lock", Callback),
        ("unlock", Callback),
        ("user_data", c_void_p),
    )


class StatusError(Exception):
    pass


def call(name, *arguments):
    function = library[name]
    function.restype = c_void_p
    if status := c_void_p(function(*arguments)):
        message = library.sw_status_message(status).decode()
        library.sw_status_release(status)
        raise StatusError(message)


def new(stack, name, *arguments):
    handle = c_void_p()
    call(name, *arguments, byref(handle))
    stack.callback(library.sw_release, handle)
    return handle


def native_handles(pairs):
    return (NativeHandle * len(pairs))(*((kind and kind.encode(), value) for kind, value in pairs))


def adopt(driver, pairs, **fields):
    """As sw.adopt_device, with any list of handles and any other fields of sw_adoption."""
    fields = {"struct_size": ctypes.sizeof(Adoption), "handles": native_handles(pairs)} | fields
    adoption, name = Adoption(handle_count=len(pairs), **fields), c_char_p()
    with ExitStack() as stack:
        device = new(stack, "sw_device_adopt", driver.encode(), byref(adoption))
        call("sw_device_name", device, byref(name))
    return sw.Device(name.value.decode())


def handle_of(queue, kind):
    value = c_uint64()
    call("sw_queue_native_handle", queue, kind.encode(), byref(value))
    return value.value


def c_device(stack, device):
    return new(stack, "sw_device_get", device.name.encode())


def queue_handle(device, kind):
    with ExitStack() as stack:
        queue = new(stack, "sw_queue_get_default", c_device(stack, device))
        return handle_of(queue, kind)


def square_native_buffer(device, count, **handles):
    """Wraps an application's float32 values, squares them, and waits."""
    values = sw.Buffer.wrap_native(4 * count, device, **handles).view(sw.float32, count)
    values *= values
    sw.synchronize(device)


@contextmanager
def adopted(driver, handles):
    device = sw.adopt_device(driver, **handles)
    try:
        yield device
    finally:
        device.close()


@sw.fuse
def polynomial(x):
    return x * x + x


def check_computes(device):
    values = np.arange(1000, dtype=np.float32)
    result = polynomial(sw.asarray(values, device=device))
    assert result.device == device
    np.testing.assert_array_equal(
        np.asarray(result.to_device("local-sync")), values * values + values
    )


def check_lock_holds_work_back(driver, handles):
    """No work reaches the queue while the application holds its lock."""
    lock, asked, done = threading.Lock(), threading.Event(), threading.Event()
    given = []

    def take(user_data):
        given.append(user_data)
        asked.set()
        lock.acquire()

    callbacks = {"lock": Callback(take), "unlock": Callback(lambda _: lock.release())}
    device = adopt(driver, list(handles.items()), user_data=7, **callbacks)
    worker = threading.Thread(target=lambda: (check_computes(device), done.set()))
    try:
        with lock:
            worker.start()
            assert asked.wait(60)
            assert not done.wait(0.05)
    finally:
        worker.join()
        device.close()
    assert done.is_set()
    assert set(given) == {7}
    assert not lock.locked()


def check_life_cycle(driver, handles):
    before = sw.devices(driver)
    with adopted(driver, handles) as device:
        assert sw.devices(driver) == [*before, device]
        assert sw.Device(device.name) == device
        check_computes(device)
        kept = sw.arange(5, dtype=sw.int32, device=device)
        with pytest.raises(RuntimeError, match="buffers are alive"):
            device.close()
        assert int(sw.sum(kept, dtype=sw.int32)) == 10
        del kept
    # The fused function still holds its plan for the device.
    assert sw.devices(driver) == before
    for use in (check_computes, lambda d: d.native_handle("any"), lambda d: d.trim()):
        with pytest.raises(RuntimeError, match="has been closed"):
            use(device)
    with pytest.raises(ValueError, match="has been closed"):
        sw.Device(device.name)
    device.close()
    sw.synchronize()
    with adopted(driver, handles) as again:
        assert again.name != device.name
        check_computes(again)


@sw.kernel
def pick(table, indices, out):
    out[sw.global_id(0)] = table[indices[sw.global_id(0)]]


def check_closes_under_what_is_still_alive(driver, handles):
    """Functions, kernels, queues and empty arrays outlive the device, and then refuse work."""
    axpy = native_support.axpy_for(driver)

    def run_native(x):
        axpy(x, sw.zeros_like(x), 2.0, 8, grid=8)

    def run_kernel(x):
        pick(x, sw.zeros(8, dtype=sw.int32, device=x.device), sw.empty_like(x), grid=8)

    def run_ops(x):
        assert float(sw.take(x, sw.asarray([1], dtype=sw.int32, device=x.device))[0]) == 1

    @sw.fuse
    def replayed(x):
        for _ in range(4):
            x = sw.cumulative_sum(x)
        return x

    with ExitStack() as stack:
        with adopted(driver, handles) as device:
            handle = c_device(stack, device)
            queue = new(stack, "sw_queue_create", handle)
            kind = next(k for k in handles if k in ("VkQueue", "CUstream") or "_queue" in k)
            assert handle_of(queue, kind) == handles[kind]
            empty = sw.empty(0, dtype=sw.float32, device=device)
            x = sw.asarray(np.arange(8, dtype=np.float32), device=device)
            for run in (run_ops, run_native, run_kernel, *[replayed] * 6, polynomial):
                run(x)  # The last ones are still unfinished when the device is closed.
            holder = sw.fuse(lambda y, captured=x: y * y + captured)
            holder(x)
            del x
            with pytest.raises(RuntimeError, match="buffers are alive"):
                device.close()
            del holder
        assert device.properties["recordings"] == 0 < device.properties["replayed_dispatches"]
        for use in (
            lambda: sw.Buffer(4, device),
            lambda: sw.ones(4, device=device),
            lambda: sw.ones(4, device="local-sync").to_device(device),
            lambda: sw.sum(empty),
            lambda: handle_of(queue, kind),
            lambda: call("sw_queue_synchronize", queue, c_uint64()),
            lambda: new(stack, "sw_queue_create", handle),
        ):
            with pytest.raises((RuntimeError, StatusError), match="has been closed"):
                use()
    assert device.properties["bytes_in_use"] == device.properties["bytes_pooled"] == 0


def check_refuses_bad_lists(driver, handles, pointer):
    """`pointer` is a kind that must be given, and not null."""
    before, pairs = sw.devices(driver), list(handles.items())
    others = [pair for pair in pairs if pair[0] != pointer]
    for bad, fields, complaint in [
        (others, {}, f"'{pointer}' is missing"),
        ([*others, (pointer, 0)], {}, f"'{pointer}' is null"),
        ([*pairs, pairs[0]], {}, "is given twice"),
        ([*pairs, ("CUstream", 1)], {}, f"'CUstream' is unknown.*{pointer}"),
        ([*pairs, (None, 1)], {}, "kind .* is null"),
        (pairs, {"handles": None}, "'handles' is null"),
        (pairs, {"struct_size": 8}, "struct_size is 8"),
        (pairs, {"lock": Callback(lambda _: None)}, "both 'lock' and 'unlock'"),
    ]:
        with pytest.raises(StatusError, match=complaint):
            adopt(driver, bad, **fields)
    assert sw.devices(driver) == before
