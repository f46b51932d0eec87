"""An application's Vulkan device. The numbers of structs and fields are those of vulkan_core.h."""

import ctypes
import struct
import sys
from contextlib import contextmanager
from ctypes import CFUNCTYPE, byref, c_char_p, c_int, c_size_t, c_uint32, c_void_p
from pathlib import Path

import embedding
import pytest

import stridewise as sw
from support import run_python

sys.path.insert(0, str(Path(__file__).parents[3] / "tools/checks"))
from vulkan_validation import run_validated

QUEUE_INFO, DEVICE_INFO = 2, 3
SHADER_FLOAT64, SHADER_INT64 = 39, 40
# Each is a struct's type, its number of features, and those that are on.
VULKAN_1_2 = (51, 47, [37, 38])
TIMELINE = (1000207000, 1, [0])
ADDRESS = (1000257000, 3, [0])
MEMORY_MODEL_ALONE = (1000211000, 3, [0])
SHADER_INT8 = (1000082000, 2, [1])
STORAGE_8_BIT = (1000177000, 3, [0])
FLOAT64 = (1000059000, 55, [SHADER_FLOAT64, SHADER_INT64])


@contextmanager
def application(*chain, core=None):
    """A new VkDevice with those features. The instance is Stridewise's, which saves making one."""
    vk, ours, kept = ctypes.CDLL("libvulkan.so.1"), sw.Device("vulkan"), []

    def pack(layout, *fields):
        kept.append(ctypes.create_string_buffer(struct.pack(layout, *fields)))
        return ctypes.addressof(kept[-1])

    handles = {
        k: ours.native_handle(k) for k in ("VkInstance", "VkPhysicalDevice", "queueFamilyIndex")
    }
    family, head = handles["queueFamilyIndex"], 0
    for stype, count, enabled in chain:
        head = pack(f"IP{count}I", stype, head, *(i in enabled for i in range(count)))
    features = pack("55I", *(i in core for i in range(55))) if core else 0
    queues = pack("IPIIIP", QUEUE_INFO, 0, 0, family, 1, pack("f", 1))
    info = pack("IPIIPIPIPP", DEVICE_INFO, head, 0, 1, queues, 0, 0, 0, 0, features)
    physical, device, queue = c_void_p(handles["VkPhysicalDevice"]), c_void_p(), c_void_p()
    assert vk.vkCreateDevice(physical, c_void_p(info), None, byref(device)) == 0
    vk.vkGetDeviceQueue(device, family, 0, byref(queue))
    yield handles | {"VkDevice": device.value, "VkQueue": queue.value, "VkDeviceCreateInfo": info}
    vk.vkDestroyDevice(device, None)


@pytest.fixture
def handles():
    with application(VULKAN_1_2, core=[SHADER_INT64]) as made:
        yield made


def test_the_example_draws_no_validation_message(build, capfd):
    outcome = run_validated([build / "examples/embed_vulkan"])
    assert (outcome.exit_code, outcome.messages) == (0, [])
    assert outcome.validated_instances > 0
    assert "4096 of 4096 values are right" in capfd.readouterr().out


def test_life_cycle(handles):
    embedding.check_life_cycle("vulkan", handles)


def test_closing(handles):
    embedding.check_closes_under_what_is_still_alive("vulkan", handles)


def heap_after_each_adoption(rounds):
    class Heap(ctypes.Structure):  # struct mallinfo2
        _fields_ = (("before", c_size_t * 7), ("in_use", c_size_t), ("after", c_size_t * 2))

    measure = CFUNCTYPE(Heap)(("mallinfo2", ctypes.CDLL(None)))
    with application(VULKAN_1_2, core=[SHADER_INT64]) as made:
        for _ in range(rounds):
            with embedding.adopted("vulkan", made) as device:
                x = sw.ones(9, dtype=sw.float32, device=device)
                assert float(sw.sum(x * x + x) - sw.max(-x)) == 19
                del x
            yield measure().in_use


def test_a_closed_device_keeps_little_memory():
    """Without validation, which keeps objects. The median, since the driver's caches leap."""
    source = f"""
        import sys
        sys.path[:0] = {sys.path}
        import numpy as np, test_adopt_vulkan
        growth = np.median(np.diff(list(test_adopt_vulkan.heap_after_each_adoption(25))))
        assert growth < 18_000, growth
    """
    run_python(source, STRIDEWISE_VALIDATE="0")


def test_lock(handles):
    embedding.check_lock_holds_work_back("vulkan", handles)


def test_each_submission_goes_through_the_applications_loader_under_its_lock(handles):
    find_type = CFUNCTYPE(c_void_p, c_void_p, c_char_p)
    submit_type = CFUNCTYPE(c_int, c_void_p, c_uint32, c_void_p, c_void_p)
    real = {b"vkGetInstanceProcAddr": sw.Device("vulkan").native_handle("vkGetInstanceProcAddr")}
    events = []

    def finder(own_name):
        def find(owner, name):
            found = find_type(real[own_name])(owner, name)
            if name not in spies:
                return found
            real[name] = found
            return ctypes.cast(spies[name], c_void_p).value

        return find_type(find)

    def submit(*arguments):
        events.append("submit")
        return submit_type(real[b"vkQueueSubmit"])(*arguments)

    find = finder(b"vkGetInstanceProcAddr")
    spies = {
        b"vkGetDeviceProcAddr": finder(b"vkGetDeviceProcAddr"),
        b"vkQueueSubmit": submit_type(submit),
    }
    handles |= {"vkGetInstanceProcAddr": ctypes.cast(find, c_void_p).value}
    lock, unlock = (embedding.Callback(lambda _, e=e: events.append(e)) for e in ("lock", "unlock"))
    device = embedding.adopt("vulkan", list(handles.items()), lock=lock, unlock=unlock)
    try:
        embedding.check_computes(device)
    finally:
        device.close()
    assert events == ["lock", "submit", "unlock"] * max(1, len(events) // 3)


def test_handles(handles):
    with embedding.adopted("vulkan", handles) as device:
        for kind in ("VkInstance", "VkPhysicalDevice", "VkDevice", "queueFamilyIndex"):
            assert device.native_handle(kind) == handles[kind]
        assert embedding.queue_handle(device, "VkQueue") == handles["VkQueue"]


def test_bad_lists(handles):
    embedding.check_refuses_bad_lists("vulkan", handles, "VkDeviceCreateInfo")
    zeros = ctypes.create_string_buffer(72)
    for change, complaint in [
        ({"queueFamilyIndex": 99}, "queue family 99"),
        ({"VkQueue": embedding.queue_handle(sw.Device("vulkan"), "VkQueue")}, "VkQueue is not"),
        ({"VkPhysicalDevice": handles["VkDevice"]}, "VkPhysicalDevice is not"),
        ({"VkDeviceCreateInfo": ctypes.addressof(zeros)}, "does not point to one"),
    ]:
        with pytest.raises(ValueError, match=complaint):
            sw.adopt_device("vulkan", **handles | change)


@pytest.mark.parametrize(
    ("chain", "core", "types"),
    [
        ([VULKAN_1_2], [SHADER_FLOAT64], []),
        ([VULKAN_1_2], [SHADER_INT64], ["int64"]),
        ([TIMELINE, FLOAT64, ADDRESS, SHADER_INT8], None, ["int64", "float64"]),
        ([TIMELINE, ADDRESS, SHADER_INT8, STORAGE_8_BIT], None, ["int8"]),
    ],
)
def test_only_enabled_features_are_offered(chain, core, types):
    with application(*chain, core=core) as made, embedding.adopted("vulkan", made) as device:
        for name in ("int8", "int16", "int64", "float64"):
            assert device.properties[name] == (name in types)
            x = sw.asarray([3], dtype=getattr(sw, name), device=device)
            if name in types:
                assert int((x * x)[0]) == 9
            else:
                with pytest.raises(NotImplementedError, match=name):
                    x * x
            del x
        embedding.check_computes(device)


@pytest.mark.parametrize(
    ("chain", "missing"),
    [
        ([TIMELINE], "bufferDeviceAddress"),
        ([ADDRESS], "timelineSemaphore"),
        ([TIMELINE, ADDRESS, MEMORY_MODEL_ALONE], "vulkanMemoryModelDeviceScope"),
    ],
)
def test_a_missing_feature_is_named(chain, missing):
    with application(*chain) as made, pytest.raises(NotImplementedError, match=missing):
        sw.adopt_device("vulkan", **made)
