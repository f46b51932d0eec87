"""The check that fails a test run on a Vulkan validation message must itself be able to fail."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[3] / "tools/checks"))
from run_tests import faults
from vulkan_validation import run_validated

# Makes an instance with the given flags. No flag has the value 256.
CREATE_INSTANCE = """
import ctypes, struct, sys
vulkan = ctypes.CDLL("libvulkan.so.1")
info = struct.pack("IPIPIPIP", 1, 0, int(sys.argv[1]), 0, 0, 0, 0, 0)
instance = ctypes.c_void_p()
if vulkan.vkCreateInstance(info, None, ctypes.byref(instance)) == 0:
    vulkan.vkDestroyInstance(instance, None)
"""


def faults_of_processes(*flags):
    script = "; ".join(f'"$0" -c "$1" {value}' for value in flags)
    outcome = run_validated(["sh", "-c", script, sys.executable, CREATE_INSTANCE])
    return faults("it", outcome, uses_vulkan=True)


def test_valid_calls_pass():
    assert faults_of_processes(0, 0) == []


@pytest.mark.parametrize("flags", [(256, 0), (0, 256)])
def test_a_message_from_any_process_fails(flags, capsys):
    assert faults_of_processes(*flags) == ["it drew 1 Vulkan validation message(s)"]
    assert "VUID-VkInstanceCreateInfo-flags-parameter" in capsys.readouterr().out


def test_a_missing_layer_fails(monkeypatch, tmp_path):
    monkeypatch.setenv("VK_LAYER_PATH", str(tmp_path))
    assert faults_of_processes(0) == ["it never ran Vulkan with the validation layer loaded"]
