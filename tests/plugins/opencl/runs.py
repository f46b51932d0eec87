"""Runs programs and parts of the Python suite in new processes, each on one OpenCL runtime."""

import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import stridewise as sw

ROOT = Path(__file__).parents[3]
LAYER = Path(sw.__file__).parents[2] / "tests/opencl_layer.so"

# tools/dev sets these.
RUNTIMES = {
    "intel": os.environ["STRIDEWISE_TEST_INTEL_OPENCL"],
    "pocl": os.environ["STRIDEWISE_TEST_POCL"],
    "oclgrind": os.environ["STRIDEWISE_TEST_OCLGRIND"],
}
OCLGRIND_CHECKS = {
    "OCLGRIND_CHECK_API": "1",
    "OCLGRIND_DATA_RACES": "1",
    "OCLGRIND_UNIFORM_WRITES": "1",
    "OCLGRIND_MAX_ERRORS": "5",
}
PRELUDE = """
import os
import numpy as np
import pytest
import stridewise as sw

def pretend(words):
    os.environ["STRIDEWISE_TEST_OPENCL"] = words
"""


def run(arguments, runtime, pretend="", *, quiet=True, **environment):
    """`pretend` has words for layer.cc. Oclgrind only prints what it finds, so any output fails."""
    assert LAYER.exists()
    # Kernels that the layer has tampered with must not reach a cache that other tests use.
    with tempfile.TemporaryDirectory() as caches:
        settings = {
            "OCL_ICD_VENDORS": RUNTIMES.get(runtime, runtime),
            "OPENCL_LAYERS": str(LAYER),
            "STRIDEWISE_TEST_OPENCL": pretend,
            "STRIDEWISE_DEVICE": "opencl",
            "STRIDEWISE_CACHE_DIR": caches,
            "POCL_CACHE_DIR": caches,
        }
        result = subprocess.run(
            [sys.executable, *arguments],
            env=os.environ | OCLGRIND_CHECKS | settings | environment,
            cwd=ROOT,
            capture_output=True,
            text=True,
            timeout=550,
            check=False,
        )
    assert not (quiet and result.stderr), result.stderr
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def run_program(source, runtime, pretend="", **options):
    return run(["-c", PRELUDE + textwrap.dedent(source)], runtime, pretend, **options)


def run_tests(names, runtime, pretend=""):
    """Each name is that of a test in tests/, such as "python/test_fuse.py::test_softmax"."""
    arguments = ["-m", "pytest", "-q", "--capture=no", "--drivers=opencl"]
    paths = [f"tests/{name}" for name in names]
    settings = {"STRIDEWISE_DEVICE": "local-sync"}
    # A later run of the suite loads what this one compiles for the same runtime and words.
    if (caches := Path(os.environ["STRIDEWISE_CACHE_DIR"])).is_dir():
        folder = str(caches / f"{runtime}-{pretend}")
        settings |= {"STRIDEWISE_CACHE_DIR": folder, "POCL_CACHE_DIR": folder}
    run([*arguments, *paths], runtime, pretend, **settings)
