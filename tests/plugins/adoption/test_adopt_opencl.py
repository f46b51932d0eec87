"""PyOpenCL as the application."""

import threading
from contextlib import ExitStack

import embedding
import numpy as np
import pyopencl as cl
import pytest

import stridewise as sw

VALUES = np.arange(1000, dtype=np.float32)


@pytest.fixture
def queue():
    device = cl.Device.from_int_ptr(sw.Device("opencl").native_handle("cl_device_id"))
    context = cl.Context([device])  # Intel's queues do not keep theirs.
    queue = cl.CommandQueue(context)
    references = queue.context.reference_count, queue.reference_count
    yield queue
    assert (context.reference_count, queue.reference_count) == references


def handles_of(queue):
    return {"cl_context": queue.context.int_ptr, "cl_command_queue": queue.int_ptr}


def test_life_cycle(queue):
    embedding.check_life_cycle("opencl", handles_of(queue))


def test_closing(queue):
    embedding.check_closes_under_what_is_still_alive("opencl", handles_of(queue))


def test_lock(queue):
    embedding.check_lock_holds_work_back("opencl", handles_of(queue))


def test_bad_lists(queue):
    embedding.check_refuses_bad_lists("opencl", handles_of(queue), "cl_command_queue")


def test_updates_the_applications_buffer_and_then_lets_go(queue):
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, VALUES.nbytes)
    owners = [queue.context, queue, buffer]
    references = [owner.reference_count for owner in owners]
    with embedding.adopted("opencl", handles_of(queue)) as device:
        assert device.native_handle("cl_context") == queue.context.int_ptr
        assert embedding.queue_handle(device, "cl_command_queue") == queue.int_ptr
        assert queue.reference_count > references[1]
        cl.enqueue_copy(queue, buffer, VALUES)
        embedding.square_native_buffer(device, VALUES.size, cl_mem=buffer.int_ptr)
    assert [owner.reference_count for owner in owners] == references
    result = np.empty_like(VALUES)
    cl.enqueue_copy(queue, result, buffer)
    np.testing.assert_array_equal(result, VALUES**2)


def test_both_sides_are_ordered_by_the_queue_with_no_wait(queue):
    source = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=VALUES)
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, VALUES.nbytes)
    gate, result = cl.UserEvent(queue.context), np.zeros_like(VALUES)
    with embedding.adopted("opencl", handles_of(queue)) as device:
        x = sw.Buffer.wrap_native(buffer.size, device, cl_mem=buffer.int_ptr).view(sw.float32, 1000)
        try:
            cl.enqueue_copy(queue, buffer, source, wait_for=[gate])
            x *= x
            with pytest.raises(TimeoutError):
                sw.synchronize(device, timeout=0)
            read = cl.enqueue_copy(queue, result, buffer, is_blocking=False)
        finally:
            gate.set_status(cl.command_execution_status.COMPLETE)
        read.wait()
        del x
    np.testing.assert_array_equal(result, VALUES**2)


@pytest.mark.parametrize("whose", ["ours", "adopted"])
def test_the_application_reads_our_buffer_through_our_handles(whose, queue):
    with ExitStack() as stack:
        device = sw.Device("opencl")
        if whose == "adopted":
            device = stack.enter_context(embedding.adopted("opencl", handles_of(queue)))
        buffer = sw.Buffer(VALUES.nbytes, device)
        buffer.write(VALUES)
        values = buffer.view(sw.float32, VALUES.size)
        values *= values
        sw.synchronize(device)

        memory = cl.Buffer.from_int_ptr(buffer.native_handle("cl_mem"))
        offset = buffer.native_handle("offset")
        ours = cl.CommandQueue.from_int_ptr(embedding.queue_handle(device, "cl_command_queue"))
        assert ours.context.int_ptr == device.native_handle("cl_context")
        assert ours.device.platform.int_ptr == device.native_handle("cl_platform_id")
        result = np.empty_like(VALUES)
        cl.enqueue_copy(ours, result, memory, src_offset=offset)
        del buffer, values, memory
    np.testing.assert_array_equal(result, VALUES**2)


def test_a_buffer_is_refused_until_its_context_is_adopted(queue):
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 16)
    with pytest.raises(ValueError, match="another context; adopt that first"):
        sw.Buffer.wrap_native(16, "opencl", cl_mem=buffer.int_ptr)
    with embedding.adopted("opencl", handles_of(queue)) as device:
        assert sw.Buffer.wrap_native(16, device, cl_mem=buffer.int_ptr).size == 16
    with pytest.raises(RuntimeError, match="has been closed"):
        sw.Buffer.wrap_native(16, device, cl_mem=buffer.int_ptr)


def test_a_context_of_several_devices(queue):
    parts = queue.device.create_sub_devices([cl.device_partition_property.EQUALLY, 1])[:2]
    context = cl.Context(parts)
    last = cl.CommandQueue(context, parts[-1])
    with embedding.adopted("opencl", handles_of(last)) as device:
        assert device.native_handle("cl_device_id") == parts[-1].int_ptr
        embedding.check_computes(device)


def test_unsuitable_queues(queue):
    unordered = cl.CommandQueue(
        queue.context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    )
    with pytest.raises(NotImplementedError, match="out of order"):
        sw.adopt_device("opencl", **handles_of(unordered))
    other = cl.Context([queue.device])
    with pytest.raises(ValueError, match="not one of the cl_context's"):
        sw.adopt_device("opencl", cl_context=other.int_ptr, cl_command_queue=queue.int_ptr)


def test_devices_are_listed_while_others_come_and_go(queue):
    done, seen = threading.Event(), set()

    def list_devices():
        while not done.wait(0.0001):
            seen.update(device.properties["description"] for device in sw.devices("opencl"))

    expected = {device.properties["description"] for device in sw.devices("opencl")}
    lister = threading.Thread(target=list_devices)
    lister.start()
    try:
        with ExitStack() as stack:
            for _ in range(20):
                stack.enter_context(embedding.adopted("opencl", handles_of(queue)))
    finally:
        done.set()
        lister.join()
    assert seen <= expected


def test_what_cannot_be_adopted_or_closed():
    with pytest.raises(NotImplementedError, match="cannot adopt"):
        sw.adopt_device("local-task")
    with pytest.raises(ValueError, match="only an adopted device"):
        sw.Device("opencl").close()
    with pytest.raises(ValueError, match=r"'VkDevice'.*cl_context"):
        sw.Device("opencl").native_handle("VkDevice")
    with pytest.raises(ValueError, match="no native handles"):
        sw.Device("local-task").native_handle("cl_context")
    with pytest.raises(TypeError):
        sw.adopt_device("opencl", cl_context="1")
    with pytest.raises(OverflowError):
        sw.adopt_device("opencl", cl_context=-1)
