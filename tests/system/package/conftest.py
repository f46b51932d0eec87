"""A user's machine, for the tests of what `tools/dev package` has built."""

import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PREFIX = Path(sys.prefix)
# glibc, and the runtime of the system's compiler.
SYSTEM = re.compile(r"(ld-linux-x86-64|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+))\.so\.\d")


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """Runs a command outside of the checkout, with the system's tools and without GPU drivers.

    Keywords in capitals are environment variables.
    """
    home = tmp_path_factory.mktemp("home")
    clean = {"PATH": "/usr/bin:/bin", "HOME": home}
    clean |= dict.fromkeys(["VK_DRIVER_FILES", "OCL_ICD_VENDORS"], os.devnull)

    def run(*command, fails=False, **variables):
        result = subprocess.run(
            command, cwd=home, env=clean | variables, capture_output=True, text=True, check=False
        )
        assert (result.returncode != 0) == fails, result.stdout + result.stderr
        return result.stdout + result.stderr if fails else result.stdout

    return run


@pytest.fixture(scope="session")
def sdk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk")
    (file,) = ROOT.glob("build/dist/*.tar.gz")
    with tarfile.open(file) as archive:
        archive.extractall(folder, filter="data")
    (top,) = folder.iterdir()
    return top.rename(folder / "moved")


@pytest.fixture(scope="session")
def wheel():
    (file,) = ROOT.glob("build/dist/*.whl")
    return file


@pytest.fixture(scope="session")
def check_self_contained(run):
    def check(folder):
        for file in folder.rglob("*"):
            data = file.read_bytes() if file.is_file() and file.suffix != ".pyc" else b""
            for path in (PREFIX.parent, ROOT):
                assert os.fsencode(path) not in data, f"{file} names {path}"
            if not data.startswith(b"\x7fELF"):
                continue
            dynamic = run("readelf", "--dynamic", file)
            (search,) = re.findall(r"Library r(?:un)?path: \[(.*)\]", dynamic)
            assert Path(search.replace("$ORIGIN", str(file.parent))).samefile(folder / "lib")
            for name in re.findall(r"Shared library: \[(.*)\]", dynamic):
                # So none needs a GPU's library, and no other copy of a library will do.
                if not SYSTEM.fullmatch(name):
                    assert re.fullmatch(r"libstridewise\.so|.*-sw\w{8}\.so.*", name), file
                    assert (folder / "lib" / name).exists()
            assert "not found" not in run("ldd", file)

    return check
