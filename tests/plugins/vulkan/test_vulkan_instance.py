"""What the vulkan driver asks of the loader: its validation layer, and portability drivers."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

# The numbers of structs are those of vulkan_core.h.
PRELUDE = """
import ctypes, struct
from ctypes import byref, c_char_p, c_uint64, c_void_p
import pytest
import stridewise as sw

vk, library = ctypes.CDLL("libvulkan.so.1"), ctypes.CDLL(sw._core.__file__)
library.sw_status_message.restype = c_char_p
ours = sw.Device("vulkan")

def create(kind, layout, *fields):
    made, device = c_uint64(), c_void_p(ours.native_handle("VkDevice"))
    assert vk["vkCreate" + kind](device, struct.pack(layout, *fields), None, byref(made)) == 0
    return made.value

def create_buffer(usage):
    return create("Buffer", "IPIQIIIP", 12, 0, 0, 64, usage, 0, 0, 0)

def call(name, *arguments):
    function = library[name]
    function.restype = c_void_p
    status = c_void_p(function(*arguments))
    return status and (library.sw_status_code(status), library.sw_status_message(status).decode())

class Handle(ctypes.Structure):
    _fields_ = (("kind", c_char_p), ("value", c_uint64))

device, queue = c_void_p(), c_void_p()
assert not call("sw_device_get", b"vulkan", byref(device))
assert not call("sw_queue_get_default", device, byref(queue))

def works():
    return sw.asarray([1, 2], device=ours).tolist() == [1, 2]
"""
VALIDATION_FAILED = 16


def run(source, validate="1", **settings):
    """Returns all output. The suite's own layer is left out: here the driver must bring it."""
    ambient = ("VK_INSTANCE_LAYERS", "VK_KHRONOS_VALIDATION_", "VK_LAYER_VALIDATE")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(ambient)}
    result = subprocess.run(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(source)],
        env=environment | {"STRIDEWISE_VALIDATE": validate} | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
        check=False,
    )
    assert result.returncode == 0, result.stdout
    return result.stdout


def test_a_finding_fails_the_call_that_caused_it():
    source = f"""
        timeline = ctypes.create_string_buffer(struct.pack("IPIQ", 1000207002, 0, 1, 9))
        semaphore = create("Semaphore", "IPI", 9, ctypes.addressof(timeline), 0)
        at_nine = Handle(b"VkSemaphore", semaphore)
        for _ in range(12):  # The layer's own limit is ten.
            code, text = call("sw_queue_signal_native", queue, byref(at_nine), c_uint64(5))
            assert code == {VALIDATION_FAILED}
            assert "VUID-VkSubmitInfo-pSignalSemaphores-03242" in text
        assert not call("sw_queue_signal_native", queue, byref(at_nine), c_uint64(10))

        without_address, buffer = Handle(b"VkBuffer", create_buffer(usage=3)), c_void_p()
        arguments = byref(without_address), 1, c_uint64(64), 0, None, None, byref(buffer)
        _, text = call("sw_buffer_wrap_native", device, *arguments)
        assert "VUID-VkBufferDeviceAddressInfo-buffer-02601" in text and not buffer
        assert works()
    """
    assert run(source) == ""


def test_a_finding_of_the_applications_call_is_logged_and_fails_the_next_work():
    source = """
        assert works()
        create_buffer(usage=0)
        with pytest.raises(RuntimeError, match="(?s)vkCreateBuffer.*VUID-VkBufferCreateInfo-"):
            works()
        assert works()
    """
    output = run(source)
    assert output.startswith("stridewise: validation: vkCreateBuffer")
    assert output.count("stridewise: ") == 1
    assert run("create_buffer(usage=0); assert works()", validate="0") == ""


def test_synchronisation_is_validated():
    greeting = {
        "VK_KHRONOS_VALIDATION_DEBUG_ACTION": "VK_DBG_LAYER_ACTION_LOG_MSG",
        "VK_KHRONOS_VALIDATION_REPORT_FLAGS": "info",
    }
    assert "ENABLE_SYNCHRONIZATION" in run("", **greeting)


def test_a_missing_layer_brings_one_warning(tmp_path):
    (warning,) = run("assert works() and works()", VK_LAYER_PATH=str(tmp_path)).splitlines()
    assert "VK_LAYER_KHRONOS_validation is not installed" in warning


def test_a_portability_driver_is_found(tmp_path):
    manifest = json.loads(Path(os.environ["VK_DRIVER_FILES"]).read_text())
    manifest["ICD"]["is_portability_driver"] = True
    manifest["file_format_version"] = "1.0.1"
    (tmp_path / "icd.json").write_text(json.dumps(manifest))
    run("assert works()", validate="0", VK_DRIVER_FILES=str(tmp_path / "icd.json"))
