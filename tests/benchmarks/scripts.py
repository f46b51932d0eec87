"""Runs Python in the folder of the benchmarks."""

import os
import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def python(*arguments, folder=BENCHMARKS, stdin=""):
    variables = os.environ | {"STRIDEWISE_NUM_THREADS": "2", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, cwd=folder, env=variables, input=stdin, capture_output=True, text=True
    )
