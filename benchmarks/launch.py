"""What the scripts share as they start: the process's settings, and types of options."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

# Defaults that the caller's environment may override.
BEST_SETUP = {
    # Freed memory stays with malloc: page faults on fresh results slow the peers up to five times.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": "8000000000",
    # JAX would otherwise take three quarters of the GPU's memory from the others.
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}
# Work-arounds for old OpenBLAS builds, which slow a current one.
HANDICAPS = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}
THREAD_COUNTS = [
    f"{name}_NUM_THREADS" for name in ("STRIDEWISE", "OMP", "OPENBLAS", "MKL", "NUMBA")
]


def restart_with_best_setup(threads: int | None = None) -> None:
    """malloc and the thread pools read their settings only when the process starts."""
    wanted = BEST_SETUP | {k: v for k, v in os.environ.items() if k not in HANDICAPS}
    if threads:
        wanted |= dict.fromkeys(THREAD_COUNTS, str(threads))
    if wanted != dict(os.environ):
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], wanted)


def output_file(text: str) -> Path:
    """A bad path must not show only after the run."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"'{text}' names no file in a folder that exists")
    return path


def at_least(minimum: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of {minimum} or more")
        return int(text)

    return parse
