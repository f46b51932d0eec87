"""The `stridewise` command's output and exit codes."""

import os
import re
import shutil

import pytest

import stridewise as sw


def test_command_version(stridewise):
    result = stridewise("--version")
    assert (result.returncode, result.stdout) == (0, f"{sw.__version__}\n")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--help"], ["devices", "check"]),
        (["devices", "--help"], ["List the devices"]),
        (["check", "--help"], ["DRIVER", "--only", "--timeout"]),
    ],
)
def test_command_help(stridewise, arguments, words):
    result = stridewise(*arguments)
    assert (result.returncode, result.stderr) == (0, "")
    assert all(word in result.stdout for word in words)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "subcommand is required"),
        (["frobnicate"], "frobnicate"),
        (["devices", "extra"], "extra"),
        (["devices", "--fast"], "--fast"),
        (["check"], "DRIVER is required"),
        (["check", "local-sync", "--timeout", "0"], "--timeout"),
        (["check", "local-sync", "--only", "ops,nothing"], "starts with 'nothing'"),
    ],
)
def test_command_bad_usage(stridewise, arguments, complaint):
    result = stridewise(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr


@pytest.mark.parametrize(
    ("device", "complaint"),
    [
        ("absent", "unknown driver 'absent'; the drivers are: "),
        ("local-sync:1", "there is no device 'local-sync:1'"),
        ("local-sync:x", "not of the form driver or driver:index"),
        ("vulkan", "stridewise-driver-vulkan.so"),
    ],
)
def test_command_check_fails_without_the_device(stridewise, device, complaint):
    result = stridewise("check", device)
    assert (result.returncode, result.stdout) == (1, "")
    assert complaint in result.stderr


def test_command_devices(stridewise):
    result = stridewise("devices", VK_DRIVER_FILES=os.environ.get("VK_DRIVER_FILES", ""))
    assert result.returncode == 0
    for name in ("local-sync", "local-task", "vulkan"):
        assert re.search(
            rf"^{name}:0 +\S.* \([cg]pu, \d+\.\d GiB.*\)$", result.stdout, re.MULTILINE
        )


def test_command_devices_names_missing_types(stridewise, build):
    result = stridewise("devices", STRIDEWISE_PLUGIN_PATH=build / "tests/plugins")
    assert "no int8, no int16, no int64, no float64)\n" in result.stdout


def test_command_devices_says_why_vulkan_has_none(stridewise):
    result = stridewise("devices")
    assert result.returncode == 0
    assert re.search(r"^vulkan +no device: .*no usable Vulkan driver", result.stdout, re.MULTILINE)


def test_command_devices_fails_without_any(stridewise, build, tmp_path):
    # Loaded first, this copy stands in for the library, and has no plugin beside it.
    shutil.copy(build / "lib/libstridewise.so", tmp_path)
    (tmp_path / "stridewise-driver-broken.so").touch()
    result = stridewise("devices", LD_PRELOAD=tmp_path / "libstridewise.so")
    assert (result.returncode, result.stdout.split()[:3]) == (1, ["broken", "no", "device:"])
