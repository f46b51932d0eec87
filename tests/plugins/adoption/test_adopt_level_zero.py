"""An application's Level Zero context, which the test driver destroys only if it is empty."""

import ctypes
import struct
from ctypes import byref, c_float, c_size_t, c_void_p

import embedding
import numpy as np
import pytest

import stridewise as sw

CONTEXT_DESC, COMMAND_QUEUE_DESC, HOST_MEM_ALLOC_DESC = 0xD, 0xE, 0x16
ASYNCHRONOUS = 2


def ze(name, *arguments):
    assert ctypes.CDLL("libze_loader.so.1")[name](*arguments) == 0


def describe(stype, *fields):
    return struct.pack(f"IP{len(fields)}I", stype, 0, *fields)


@pytest.fixture
def handles():
    ours = sw.Device("level-zero")
    given = {
        k: ours.native_handle(k) for k in ("ze_driver_handle_t", "ze_device_handle_t", "ordinal")
    }
    driver, device = c_void_p(given["ze_driver_handle_t"]), c_void_p(given["ze_device_handle_t"])
    context, queue = c_void_p(), c_void_p()
    ze("zeContextCreate", driver, describe(CONTEXT_DESC, 0), byref(context))
    description = describe(COMMAND_QUEUE_DESC, given["ordinal"], 0, 0, ASYNCHRONOUS, 0)
    ze("zeCommandQueueCreate", context, device, description, byref(queue))
    yield given | {"ze_context_handle_t": context.value, "ze_command_queue_handle_t": queue.value}
    ze("zeCommandQueueDestroy", queue)
    ze("zeContextDestroy", context)


def test_life_cycle(handles):
    embedding.check_life_cycle("level-zero", handles)


def test_closing(handles):
    embedding.check_closes_under_what_is_still_alive("level-zero", handles)


def test_lock(handles):
    embedding.check_lock_holds_work_back("level-zero", handles)


def test_bad_lists(handles):
    embedding.check_refuses_bad_lists("level-zero", handles, "ze_context_handle_t")
    with pytest.raises(NotImplementedError, match="queue group 9"):
        sw.adopt_device("level-zero", **handles | {"ordinal": 9})
    with pytest.raises(ValueError, match="32 bits"):
        sw.adopt_device("level-zero", **handles | {"ordinal": 2**32})


def test_updates_the_applications_memory(handles):
    context, memory, count = c_void_p(handles["ze_context_handle_t"]), c_void_p(), 1000
    description = describe(HOST_MEM_ALLOC_DESC, 0)
    ze("zeMemAllocHost", context, description, c_size_t(4 * count), c_size_t(64), byref(memory))
    values = np.ctypeslib.as_array((c_float * count).from_address(memory.value))
    values[:] = np.arange(count)
    with embedding.adopted("level-zero", handles) as device:
        kind = "ze_command_queue_handle_t"
        assert embedding.queue_handle(device, kind) == handles[kind]
        assert device.native_handle("ze_context_handle_t") == context.value
        embedding.square_native_buffer(device, count, pointer=memory.value)
    np.testing.assert_array_equal(values, np.arange(count) ** 2)
    ze("zeMemFree", context, memory)
