"""The level-zero driver as users meet it, and its modules before Intel's compiler for GPUs."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import stridewise as sw

# With what tools/dev sets, all of the loader's checks but that for leaks: the core keeps its pools.
VALIDATION = {"ZE_ENABLE_HANDLE_LIFETIME": "1", "ZEL_ENABLE_EVENTS_CHECKER": "1"}
LARGE_OFFSETS = "-ze-opt-greater-than-4GB-buffer-required"


def python(*arguments, models, **environment):
    """Runs a new interpreter, which must end cleanly, with these models of device."""
    environment |= {"STRIDEWISE_TEST_ZE_DEVICES": models, "STRIDEWISE_CACHE_DIR": "off"}
    result = subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | VALIDATION | environment,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()


@pytest.fixture(scope="module")
def modules_of(tmp_path_factory):
    """Runs a program, and returns the paths of the SPIR-V modules that it made."""

    def run(source_arguments, model, **environment):
        folder = tmp_path_factory.mktemp("modules")
        python(
            *source_arguments, models=model, STRIDEWISE_TEST_ZE_MODULES=str(folder), **environment
        )
        return sorted(folder.glob("*.spv"))

    return run


def program(source):
    return "-c", "import numpy as np, stridewise as sw\n" + textwrap.dedent(source)


def workloads(dtype):
    return Path(__file__).with_name("workloads.py"), dtype


def build(module, gpu):
    command = ["ocloc", "compile", "-spirv_input", "-file", module, "-device", gpu]
    command += ["-options", LARGE_OFFSETS]
    return subprocess.run(command, cwd=module.parent, capture_output=True, text=True, check=False)


def assert_builds(module, gpu):
    result = build(module, gpu)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope="module")
def float32_modules(modules_of):
    return modules_of(workloads("float32"), "integrated")


@pytest.mark.parametrize("gpu", ["tgllp", "dg2", "pvc"])
def test_ocloc_compiles_each_kind_of_kernel(float32_modules, gpu):
    assert len(float32_modules) >= 7
    for module in float32_modules:
        assert_builds(module, gpu)


def test_ocloc_compiles_float64_for_the_gpu_that_has_it(modules_of):
    modules = modules_of(workloads("float64"), "discrete")
    assert len(modules) >= 3
    for module in modules:
        assert_builds(module, "pvc")
    refusal = build(modules[0], "tgllp")
    assert refusal.returncode != 0 and "double" in refusal.stdout.lower()


@pytest.mark.parametrize(("expression", "fuses"), [("x * y + z", False), ("x / y", True)])
def test_intels_compiler_fuses_only_where_asked(modules_of, monkeypatch, expression, fuses):
    source = f"""
        arrays = (sw.asarray(np.ones(9, np.float32), device="level-zero") for _ in range(3))
        np.asarray(sw.fuse(lambda x, y, z: {expression})(*arrays))
    """
    (module,) = modules_of(program(source), "discrete")
    monkeypatch.setenv("IGC_ShaderDumpEnable", "1")
    monkeypatch.setenv("IGC_DumpToCustomDir", str(module.parent))
    assert_builds(module, "tgllp")
    assembly = "".join(path.read_text() for path in module.parent.glob("*.asm"))
    float_instructions = re.findall(r"(\w+) \(\d+\|M\d+\) +r[\d.<>]+:f ", assembly)
    assert "mul" in float_instructions
    assert ("mad" in float_instructions) == fuses


def test_a_device_without_float64():
    source = """
        device = sw.Device("level-zero")
        print(device.properties["float64"], sw.ones(3, device=device).dtype == sw.float32)
        wide = sw.asarray(np.array([0.1, 0.2]), device=device)
        print(wide.tolist())
        try:
            wide + wide
        except Exception as error:
            print(error)
    """
    flags, stored, refusal = python(*program(source), models="integrated")
    assert flags == "0 True"
    assert stored == "[0.1, 0.2]"
    assert "level-zero:0" in refusal and "float64" in refusal


def test_a_lost_device_fails_every_call_and_spares_the_others():
    source = """
        x = sw.asarray(np.arange(3), device="level-zero:0")
        for _ in range(2):
            try:
                print((x + 1).tolist())
            except RuntimeError as error:
                print(error)
        print((sw.asarray(np.arange(3), device="level-zero:1") + 1).tolist())
    """
    first, second, other = python(*program(source), models="failing,discrete")
    assert "the device was lost" in first and "the device was lost" in second
    assert other == "[1, 2, 3]"


def test_intels_compiler_takes_the_kernels_that_copy_beyond_four_gib(modules_of):
    source = """
        large = sw.Buffer(2**32 + 64, "level-zero")
        large.write(b"a" * 23, offset=0)
        large.write(b"b" * 23, offset=2**32)
        assert large.read(0, 23) + large.read(2**32, 23) == b"a" * 23 + b"b" * 23
    """
    modules = modules_of(program(source), "discrete", STRIDEWISE_VALIDATE="0")
    assert len(modules) == 3
    for module in modules:
        assert_builds(module, "dg2")


@pytest.mark.parametrize("driver", ["old", "new"])
def test_the_driver_is_started_without_hiding_other_devices(driver):
    source = "print(sw.asarray([1, 2], device='level-zero').tolist())"
    assert python(*program(source), models="discrete", STRIDEWISE_TEST_ZE_INIT=driver) == ["[1, 2]"]


def reason_for_no_device(models="discrete", **environment):
    source = """
        try:
            sw.devices("level-zero")
        except RuntimeError as error:
            print(error)
    """
    return "".join(python(*program(source), models=models, **environment))


def test_a_machine_without_a_device_gets_the_reason(tmp_path):
    assert "(copier) has no queue that both computes and copies" in reason_for_no_device("copier")
    assert "have no device" in reason_for_no_device("")
    no_driver = reason_for_no_device(ZE_ENABLE_ALT_DRIVERS=str(tmp_path / "absent.so"))
    assert "no Level Zero driver is installed" in no_driver


def test_a_machine_without_the_loader_gets_the_reason(tmp_path):
    """The loader is on every search path here, so a copy of the plugin asks for another name."""
    plugin = Path(sw.__file__).parents[2] / "lib/stridewise-driver-level-zero.so"
    renamed = plugin.read_bytes().replace(b"libze_loader.so.1", b"libze_absent.so.1")
    (tmp_path / plugin.name).write_bytes(renamed)
    reason = reason_for_no_device(STRIDEWISE_PLUGIN_PATH=str(tmp_path))
    assert "cannot open the Level Zero loader: libze_absent.so.1" in reason
