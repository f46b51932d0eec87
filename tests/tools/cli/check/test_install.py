"""Installs Stridewise, and uses it as a vendor would: from a prefix, outside of the checkout."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[4]
DECLINED_BY_EXAMPLE = "convolution attention fft cholesky lu triangular_solve qr eigh svd".split()  # noqa: SIM905

PROGRAM = r"""
#include <stdio.h>
#include <stridewise/stridewise.h>

int main(void) {
  sw_device* device = NULL;
  const char* name = NULL;
  if (sw_device_get("local-sync", &device) || sw_device_name(device, &name)) return 1;
  printf("%s\n", name);
  return 0;
}
"""
PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(program C)
find_package(stridewise 0.1 CONFIG REQUIRED)
add_executable(program program.c)
target_link_libraries(program PRIVATE stridewise::stridewise)
"""


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build_against(prefix, source):
    run("cmake", "-GNinja", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", source / "build")
    return source / "build"


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    """Moved after the installation, so that nothing may depend on where it was."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved prefix")


def test_install_has_the_product_and_no_test_plugin(prefix, build):
    def names(folder, pattern):
        return sorted(path.name for path in folder.glob(pattern))

    assert names(prefix, "bin/*") == ["stridewise"]
    assert names(prefix, "include/stridewise/*") == names(ROOT, "include/stridewise/*")
    plugins = names(build, "lib/stridewise-driver-*.so")
    assert "stridewise-driver-local-task.so" in plugins
    companions = ["stridewise-eigen.so", "stridewise-llvm.so", "stridewise-spirv.so"]
    assert names(prefix, "lib*/*.so") == ["libstridewise.so", *plugins, *companions]


def test_install_searches_neither_the_build_nor_the_working_directory(prefix, build):
    for file in [prefix / "bin/stridewise", *prefix.glob("lib*/*.so")]:
        dynamic = run("x86_64-conda-linux-gnu-readelf", "--dynamic", file)
        for folders in re.findall(r"Library r(?:un)?path: \[(.*)\]", dynamic):
            for folder in folders.split(":"):
                assert folder.startswith(("/", "$ORIGIN")), file
                assert not Path(folder).is_relative_to(build), file
    for file in prefix.glob("lib*/cmake/stridewise/*"):
        assert str(build) not in file.read_text()
        assert str(ROOT / "include") not in file.read_text()


def test_install_loads_its_own_plugins(prefix, stridewise):
    result = stridewise("devices", program=prefix / "bin/stridewise")
    assert re.search(r"^local-task:0 ", result.stdout, re.MULTILINE)
    assert "cannot load" not in result.stdout
    assert re.search(f"no device: .*{re.escape(str(prefix))}", result.stdout)  # the hidden GPUs'


def test_install_links_into_a_program(prefix, tmp_path):
    (tmp_path / "program.c").write_text(PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    assert run(build_against(prefix, tmp_path) / "program") == "local-sync:0\n"


def test_install_builds_and_checks_the_example_plugin(prefix, stridewise, tmp_path):
    plugins = build_against(prefix, shutil.copytree(ROOT / "examples/plugin", tmp_path / "plugin"))
    needed = run("x86_64-conda-linux-gnu-readelf", "-d", plugins / "stridewise-driver-example.so")
    assert "libstridewise" not in needed

    command = prefix / "bin/stridewise"
    assert "unknown driver 'example'" in stridewise("check", "example", program=command).stderr
    result = stridewise("check", "example", program=command, STRIDEWISE_PLUGIN_PATH=plugins)
    assert result.returncode == 0, result.stdout + result.stderr
    skipped = re.findall(r"^  skip  (\S+):", result.stdout, re.MULTILINE)
    assert skipped == [
        "memory.wrap",
        "failures.missing_types",
        "optional.times",
        "optional.replay",
        *(f"offload.{op}" for op in DECLINED_BY_EXAMPLE),
        "process.saved_kernels",
    ]
    assert "  ok    ops.add\n" in result.stdout
    assert "  ok    offload.matmul\n" in result.stdout
