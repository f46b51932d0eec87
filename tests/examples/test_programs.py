"""The examples that run as programs of their own: ctypes, and a Dask cluster."""

import math
import re
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(example, *arguments):
    command = [sys.executable, EXAMPLES / example, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


def test_ctypes_calls_the_c_interface(build):
    library = build / "lib/libstridewise.so"
    assert run("row_sums.py", library).stdout == "[6.0, 15.0]\n"
    failure = run("row_sums.py", library, "abacus")
    assert failure.returncode == 1
    assert "unknown driver 'abacus'" in failure.stderr


def test_a_dask_cluster_has_a_device_for_each_worker():
    result = run("dask_cluster.py", "local-task", "vulkan")
    assert result.returncode == 0, result.stderr
    assert "local-task:0: 4 chunks\nvulkan:0: 4 chunks\n" in result.stdout
    # Five standard errors of the mean of 800,000 heights.
    assert abs(float(re.search(r"pi is about (\S+)", result.stdout)[1]) - math.pi) < 0.005
