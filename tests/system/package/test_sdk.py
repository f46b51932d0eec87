"""The C SDK, unpacked anywhere and used with the system's compilers."""

import os
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
TOOLS = Path(sys.prefix, "bin")
PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(program CXX)
set(CMAKE_CXX_STANDARD 17)
find_package(stridewise 0.1 CONFIG REQUIRED)
add_executable(wrapper wrapper.cc)
target_link_libraries(wrapper PRIVATE stridewise::stridewise)
"""
OWN_ALLOCATOR = """
#include <cstdlib>
#include <stridewise/stridewise.hpp>

void* operator new(size_t size) { return static_cast<char*>(malloc(size + 16)) + 16; }
void operator delete(void* memory) noexcept { if (memory) free(static_cast<char*>(memory) - 16); }
int main() { stridewise::Op("zeros", 3); }
"""


def test_the_sdk_is_self_contained(sdk, check_self_contained):
    check_self_contained(sdk)
    assert (sdk / "licenses/LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    assert "Apache License" in (sdk / "licenses/libabseil/LICENSE").read_text()
    assert "Mozilla Public License" in (sdk / "licenses/eigen/COPYING.MPL2").read_text()


def test_the_command_works_without_a_gpu(sdk, run):
    devices = run(sdk / "bin/stridewise", "devices")
    assert "local-task:0 " in devices
    assert "cannot load" not in devices
    assert "  ok    ops.matmul\n" in run(sdk / "bin/stridewise", "check", "local-task")


def test_c_builds_with_pkg_config(sdk, run, tmp_path):
    search = {"PKG_CONFIG_PATH": sdk / "lib/pkgconfig"}
    flags = run(TOOLS / "pkgconf", "--cflags", "--libs", "stridewise", **search).split()
    source = shutil.copy(ROOT / "examples/heat.c", tmp_path)
    run("cc", "-std=c99", source, *flags, f"-Wl,-rpath,{sdk}/lib", "-o", tmp_path / "heat")
    assert run(tmp_path / "heat") == "local-task:0: centre 25.00, mean 25.00\n"
    lavapipe = {"VK_DRIVER_FILES": os.environ["VK_DRIVER_FILES"]}
    # The software device and its loader are the prefix's, and need its C++ runtime.
    lavapipe["LD_LIBRARY_PATH"] = Path(sys.prefix, "lib")
    assert run(tmp_path / "heat", "vulkan", **lavapipe) == "vulkan:0: centre 25.00, mean 25.00\n"


def test_cpp_builds_with_cmake(sdk, run, tmp_path):
    shutil.copy(ROOT / "examples/wrapper.cc", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    options = [f"-DCMAKE_PREFIX_PATH={sdk}", f"-DCMAKE_MAKE_PROGRAM={TOOLS}/ninja", "-GNinja"]
    run(TOOLS / "cmake", "-S", tmp_path, "-B", tmp_path / "build", *options, CXX="/usr/bin/c++")
    run(TOOLS / "cmake", "--build", tmp_path / "build")
    assert run(tmp_path / "build/wrapper") == (
        "sums: 4 8\nshares: 0.25 0.25 0.5 0.125 0.375 0.5\nmeans: 1 2 3\nreversed: 2 1 1 4 3 1\n"
    )


def test_a_program_may_replace_operator_new(sdk, run, tmp_path):
    (tmp_path / "main.cc").write_text(OWN_ALLOCATOR)
    flags = [f"-I{sdk}/include", f"-L{sdk}/lib", "-lstridewise", f"-Wl,-rpath,{sdk}/lib"]
    run("c++", "-std=c++17", tmp_path / "main.cc", *flags, "-o", tmp_path / "main")
    run(tmp_path / "main")


def test_ctypes_calls_the_c_interface(sdk, run):
    example = ROOT / "examples/row_sums.py"
    assert run(sys.executable, example, sdk / "lib/libstridewise.so") == "[6.0, 15.0]\n"
