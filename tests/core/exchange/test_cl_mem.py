"""cl_mem both ways, by DLPack and by native handles, against PyOpenCL."""

import ctypes
import os
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

import stridewise as sw
from dlpack_support import Producer, take_tensor
from queue_support import run_with_helpers

OPENCL = 4
COUNT = np.arange(256, dtype=np.int32)


@pytest.fixture
def queue():
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    yield cl.CommandQueue(context)
    del context  # Intel's queues do not keep theirs.


@pytest.fixture
def device(queue):
    device = sw.adopt_device(
        "opencl", cl_context=queue.context.int_ptr, cl_command_queue=queue.int_ptr
    )
    yield device
    device.close()


def theirs(queue, flags=cl.mem_flags.READ_WRITE):
    return cl.Buffer(queue.context, flags | cl.mem_flags.COPY_HOST_PTR, hostbuf=COUNT)


def read(queue, buffer):
    values = np.empty(buffer.size // 4, np.int32)
    cl.enqueue_copy(queue, values, buffer)
    return values


def offer(buffer, shape, **fields):
    return Producer(shape, **{"data": buffer.int_ptr, "device_type": OPENCL} | fields)


def test_an_export_is_a_cl_mem_and_an_offset(queue, device):
    array = sw.asarray(COUNT, device=device)
    tensor = take_tensor(array[3:])
    assert (tensor.device_type, tensor.device_id) == array.__dlpack_device__()
    assert (tensor.device_type, tensor.byte_offset) == (OPENCL, 12)
    array += 1
    other_queue = cl.CommandQueue(queue.context)
    seen = read(other_queue, cl.Buffer.from_int_ptr(tensor.data))  # with any guard bytes
    assert seen[: COUNT.size].tolist() == (COUNT + 1).tolist()
    tensor.deleter(ctypes.addressof(tensor))


def test_an_import_finds_the_device_of_its_context(queue, device):
    buffer = theirs(queue)
    producer = offer(buffer, [3], byte_offset=40, strides=(ctypes.c_int64 * 1)(-2))
    array = sw.from_dlpack(producer, copy=False)
    assert (array.device, array.tolist()) == (device, [10, 8, 6])
    array *= -1
    assert read(cl.CommandQueue(queue.context), buffer)[6:11].tolist() == [-6, 7, -8, 9, -10]
    assert sw.from_dlpack(offer(buffer, [2]), device="local-sync").tolist() == [0, 1]
    assert producer.deletions == 0
    del array
    assert producer.deletions == 1


def test_refused_imports(queue, device):
    context = cl.Context(queue.context.devices)
    stranger = theirs(cl.CommandQueue(context))
    buffer, constant = theirs(queue), theirs(queue, cl.mem_flags.READ_ONLY)
    for producer, words in [
        (offer(stranger, [4]), "another context"),
        (offer(buffer, [257]), "reach past"),
        (offer(buffer, [2], strides=(ctypes.c_int64 * 1)(-1)), "outside"),
        (offer(buffer, [2], byte_offset=2**64 - 4), "overflow"),
        (offer(constant, [4]), "read-only"),
    ]:
        with pytest.raises(BufferError, match=words):
            sw.from_dlpack(producer)
        assert producer.deletions == 0
    producer = offer(constant, [2], flags=1)
    assert sw.from_dlpack(producer, device=device).tolist() == [0, 1]


def test_a_sub_buffer_overlaps_its_parent_and_both_are_retained(queue, device):
    parent = theirs(queue)
    part = parent.get_sub_region(512, 512)
    whole = sw.Buffer.wrap_native(1024, device, cl_mem=parent.int_ptr).view(sw.int32, 256)
    tail = sw.Buffer.wrap_native(512, device, cl_mem=part.int_ptr).view(sw.int32, 128)
    part.release()
    parent.release()
    tail[...] = whole[255:127:-1]
    assert whole.tolist() == [*range(128), *range(255, 127, -1)]


@pytest.mark.parametrize("flag", ["WRITE_ONLY", "HOST_NO_ACCESS", "HOST_READ_ONLY"])
def test_flags_that_forbid_our_use_are_refused(queue, device, flag):
    buffer = theirs(queue, getattr(cl.mem_flags, flag))
    with pytest.raises(ValueError, match="flags that forbid"):
        sw.Buffer.wrap_native(4, device, cl_mem=buffer.int_ptr)


def run_pretending(pretence, source):
    run_with_helpers(
        source,
        OCL_ICD_VENDORS=os.environ["STRIDEWISE_TEST_INTEL_OPENCL"],
        OPENCL_LAYERS=str(Path(sw.__file__).parents[2] / "tests/opencl_layer.so"),
        STRIDEWISE_TEST_OPENCL=pretence,
    )


@pytest.mark.parametrize("pretence", ["", "integrated"])
def test_memory_that_the_host_shares_has_a_cl_mem_too(pretence):
    source = """
        import numpy as np, pyopencl as cl, stridewise as sw

        device, buffer = sw.Device("opencl"), sw.Buffer(16, "opencl")
        array = buffer.view(sw.int32, 4)
        array[...] = 1
        shared = np.asarray(array, copy=False)
        try:
            buffer.native_handle("cl_mem")
            assert device.properties["host_memory"]
        except NotImplementedError as error:
            assert "the host is using" in str(error) and not device.properties["host_memory"]
        del shared
        memory = cl.Buffer.from_int_ptr(buffer.native_handle("cl_mem"))
        assert memory.get_info(cl.mem_info.MAP_COUNT) == 0
        queue = cl.CommandQueue(cl.Context.from_int_ptr(device.native_handle("cl_context")))
        cl.enqueue_fill_buffer(queue, memory, np.int32(5), 4, 4).wait()
        array += 1
        sw.synchronize(device)
        seen = np.empty(4, np.int32)
        cl.enqueue_copy(queue, seen, memory)
        assert seen.tolist() == np.asarray(array).tolist() == [2, 6, 2, 2]
    """
    run_pretending(pretence, source)


def test_an_export_takes_no_memory_from_a_reader_or_from_later_arrays(tmp_path):
    source = f"""
        import concurrent.futures, time
        import numpy as np, stridewise as sw
        from queue_support import held

        def save(x):
            sw.save("{tmp_path}/x.npy", x)
            return np.load("{tmp_path}/x.npy")

        device = sw.Device("opencl")
        readers = [
            lambda x: np.frombuffer(x.tobytes(), np.int32),
            lambda x: x.to_device("local-sync"),
            np.asarray,
            save,
        ]
        for read in readers:
            x = sw.ones(8, sw.int32, device=device)
            sw.synchronize(device)
            with concurrent.futures.ThreadPoolExecutor(2) as pool, held(device):
                x += 1
                values = pool.submit(read, x)
                time.sleep(0.05)
                capsule = pool.submit(x.__dlpack__)
                time.sleep(0.05)
            assert values.result().tolist() == [2] * 8 and capsule.result() is not None

        del x, values, capsule
        device.trim()
        sw.ones(8, sw.int32, device=device).__dlpack__()
        assert np.asarray(sw.ones(8, sw.int32, device=device), copy=False).tolist() == [1] * 8
    """
    run_pretending("integrated", source)
