"""The wheel, and what pip builds from the repository, each in an empty virtual environment."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PREFIX = Path(sys.prefix)
PEERS = sysconfig.get_path("purelib")

JOB = """
import pickle
import stridewise as sw

@sw.fuse
def nearest(points, centres):
    return sw.argmin(sw.sum((points[:, None] - centres) ** 2, axis=2), axis=1)

centres = sw.asarray([[0.0, 0.0], [5.0, 5.0]], sw.float32)
sw.save("points.npy", sw.asarray([[4.0, 6.0], [1.0, 0.0], [9.0, 9.0]], sw.float32))
labels = nearest(sw.load("points.npy"), centres)
sw.kernel("def twice(x):\\n    x[sw.global_id(0)] *= 2")(labels, grid=3)
try:
    labels + centres
except ValueError:
    print(labels.device.name, pickle.loads(pickle.dumps(labels)).tolist())
"""
WITH_SPIRV = """
import stridewise as sw

module = open("empty.spv", "rb").read()
print(sw.native_kernel(spirv=module))
try:
    sw.native_kernel(spirv=module[:-4])
except ValueError as error:
    print(error)
"""
GLOBALLY = ["import ctypes, os, sys", "sys.setdlopenflags(os.RTLD_GLOBAL | os.RTLD_NOW)"]
WITH_BACKEND = """
import sys, torch
y = torch.compile(lambda x: 2 * x + 1, backend="stridewise")(torch.arange(3.0))
print(y.tolist(), sys.modules["stridewise"].__file__)
"""
WITH_TORCH = """
import {}, {}
x = torch.arange(6.0).reshape(2, 3)
y = stridewise.from_dlpack(x)
print(torch.equal(torch.from_dlpack(y @ y.T), x @ x.T), stridewise.__file__)
"""


@pytest.fixture(scope="module")
def old_runtime(run):
    """The system's, to preload: this Python would find the prefix's newer one."""
    names = ("libgcc_s.so.1", "libstdc++.so")
    return " ".join(run("cc", f"-print-file-name={name}").strip() for name in names)


def pip_install(run, folder, *arguments, **options):
    """pip keeps the settings by which it reaches its index."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    kept = {k: v for k, v in os.environ.items() if re.match(r"PIP_|SSL_|\w+_proxy$", k, re.I)}
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    return run(*pip, "install", *arguments, **kept, HOME=Path.home(), **options)


def clone(folder):
    """A repository of the working tree, with the changes that are not committed yet."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in ("init -q", "add .", "-c user.name=test -c user.email= commit -qm test"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    return f"git+{folder.as_uri()}"


def build_from_git(run, folder, work):
    """As docs/install.md says. The rest only lets ccache answer for the compiler."""
    documented = {name: os.environ[name] for name in ("CC", "CXX", "LLVM_ROOT")}
    documented |= {"CMAKE_INCLUDE_PATH": os.environ["CMAKE_INCLUDE_PATH"]}
    documented |= {"CMAKE_PREFIX_PATH": PREFIX}
    read_by_ccache = "CCACHE_|XDG_|LANG$|LC_|PYTHONCOERCECLOCALE"
    cached = {k: v for k, v in os.environ.items() if re.match(read_by_ccache, k)}
    cached |= {f"CMAKE_{name}_COMPILER_LAUNCHER": PREFIX / "bin/ccache" for name in ("C", "CXX")}
    cached |= {"CCACHE_BASEDIR": work, "TMPDIR": work, "CMAKE_EXECUTABLE": PREFIX / "bin/cmake"}
    same_flags = [
        "-Ccmake.define.CMAKE_COMPILE_WARNING_AS_ERROR=ON",
        f"-Ccmake.define.nanobind_DIR={PEERS}/nanobind/cmake",
    ]
    pip_install(run, folder, *same_flags, clone(work / "source"), **documented, **cached)


@pytest.fixture(scope="module", params=["wheel", "git"])
def environment(request, run, wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "wheel":
        pip_install(run, folder, "--no-index", wheel)
    else:
        build_from_git(run, folder, tmp_path_factory.mktemp("work"))
    return folder


@pytest.fixture
def package(environment):
    return next(environment.glob("lib/python*/site-packages/stridewise"))


def test_the_wheel_is_small_and_has_its_licences(wheel):
    assert re.fullmatch(r"stridewise-[\d.]+-cp312-abi3-manylinux_2_35_x86_64\.whl", wheel.name)
    assert wheel.stat().st_size < 30e6
    names = "\n".join(zipfile.ZipFile(wheel).namelist())
    licensed = set(re.findall(r"dist-info/licenses/([^/\n]+)", names))
    assert licensed >= {"LICENSE", "cli11", "dlpack", "gcc", "libabseil", "libhwy", "nanobind"}
    assert licensed >= {"eigen", "llvmdev", "zlib-ng"}


def test_the_package_is_whole_and_self_contained(package, check_self_contained):
    check_self_contained(package)
    for file in ROOT.glob("python/stridewise/*.*"):
        assert (package / file.name).read_bytes() == file.read_bytes()
    for driver in ("local-sync", "local-task", "vulkan", "opencl", "level-zero", "cuda"):
        assert (package / f"lib/stridewise-driver-{driver}.so").exists()
    assert (package / "lib/stridewise-spirv.so").exists()


def test_the_job_runs_on_the_systems_cpp_runtime(environment, run, old_runtime):
    output = run(environment / "bin/python", "-c", JOB, LD_PRELOAD=old_runtime)
    assert output == "local-task:0 [2, 0, 2]\n"


def test_kernels_become_machine_code(environment, run, old_runtime):
    program = JOB + "print(labels.device.properties['machine_code_kernels'] > 0)"
    variables = {"LD_PRELOAD": old_runtime, "STRIDEWISE_JIT": "always"}
    output = run(environment / "bin/python", "-c", program, STRIDEWISE_CACHE_DIR="off", **variables)
    assert output == "local-task:0 [2, 0, 2]\nTrue\n"


def test_the_core_and_a_cpu_driver_are_small(package):
    names = ("libstridewise.so", "stridewise-driver-local-task.so")
    assert sum((package / "lib" / name).stat().st_size for name in names) < 8e6


def test_the_command_is_installed(environment, run):
    assert "local-task:0 " in run(environment / "bin/stridewise", "devices")
    assert "abacus" in run(environment / "bin/stridewise", "check", "abacus", fails=True)


@pytest.mark.parametrize("environment", ["wheel"], indirect=True)
@pytest.mark.parametrize("device", ["vulkan", "opencl"])
def test_the_job_runs_where_there_is_a_gpu_driver(environment, device, run):
    drivers = {name: os.environ[name] for name in ("VK_DRIVER_FILES", "OCL_ICD_VENDORS")}
    output = run(environment / "bin/python", "-c", JOB, STRIDEWISE_DEVICE=device, **drivers)
    assert output == f"{device}:0 [2, 0, 2]\n"


def test_the_eigen_library_loads(environment, run, old_runtime):
    program = "import stridewise as sw; print(sw.linalg.eigvals([[2, 1], [0, 3]]).tolist())"
    output = run(environment / "bin/python", "-c", program, LD_PRELOAD=old_runtime)
    assert output == "[(2+0j), (3+0j)]\n"


def test_the_spirv_library_loads(environment, run, old_runtime, tmp_path):
    (tmp_path / "empty.comp").write_text("#version 460\nvoid main() {}")
    run(PREFIX / "bin/glslang", "-V", tmp_path / "empty.comp", "-o", "empty.spv")
    lines = run(environment / "bin/python", "-c", WITH_SPIRV, LD_PRELOAD=old_runtime).splitlines()
    assert lines[0] == "<native kernel main>"
    assert "SPIR-V" in lines[1]


@pytest.mark.parametrize("environment", ["wheel"], indirect=True)
@pytest.mark.parametrize("order", ["stridewise torch", "torch stridewise"])
def test_either_order_of_imports(environment, package, order, run):
    program = WITH_TORCH.format(*order.split())
    output = run(environment / "bin/python", "-c", program, PYTHONPATH=PEERS)
    assert output == f"True {package}/__init__.py\n"


@pytest.mark.parametrize("environment", ["wheel"], indirect=True)
def test_pytorch_finds_the_backend_without_an_import(environment, package, run):
    output = run(environment / "bin/python", "-c", WITH_BACKEND, PYTHONPATH=PEERS)
    assert output == f"[1.0, 3.0, 5.0] {package}/__init__.py\n"


@pytest.mark.parametrize("environment", ["wheel"], indirect=True)
@pytest.mark.parametrize("ours_first", [False, True])
def test_other_copies_of_our_libraries_stay_apart(environment, ours_first, run, tmp_path):
    stems = ("hwy", "z-ng", "absl_strings", "absl_raw_hash_set", "SPIRV-Tools-opt")
    others = [str((PREFIX / f"lib/lib{stem}.so").resolve()) for stem in stems]
    steps = ["import stridewise", f"[ctypes.CDLL(name, os.RTLD_GLOBAL) for name in {others}]"]
    program = "\n".join([*GLOBALLY, *(steps if ours_first else reversed(steps)), JOB])
    log = {"LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": tmp_path / "log", "LD_BIND_NOW": "1"}
    assert run(environment / "bin/python", "-c", program, **log) == "local-task:0 [2, 0, 2]\n"

    text = "".join(file.read_text() for file in tmp_path.iterdir())
    is_other = re.compile(r"/lib(hwy|z-ng|absl|SPIRV)(?!.*-sw\w{8}\.so)[^/]*$").search
    bindings = set(re.findall(r"binding file (\S+) \S+ to (\S+) .*`(?!_Z[A-Z]*S[ta])(.*)'", text))
    assert any(is_other(user) for user, _, _ in bindings)
    assert any("libstridewise" in user and "libhwy" in owner for user, owner, _ in bindings)
    for user, owner, symbol in bindings:
        pair = (user, owner)
        assert not (any(map(is_other, pair)) and any("/stridewise/" in x for x in pair)), symbol


def test_a_build_without_the_dependencies_names_them(run, tmp_path):
    without = [f"-Ccmake.define.CMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("absl", "hwy")]
    output = pip_install(run, tmp_path / "venv", *without, clone(tmp_path / "source"), fails=True)
    assert re.search(r"cannot be built without:\s+the CMake package absl\s+.* hwy", output)
    assert "docs/install.md" in output
