"""Starts the `stridewise` command, which a wheel holds within the package."""

import os
import signal
import sys
from pathlib import Path

from stridewise import _libraries


def main() -> None:
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("STRIDEWISE_LIBRARY_PATH", _libraries.search_path())
    os.execv(Path(__file__).parent / "bin/stridewise", ["stridewise", *sys.argv[1:]])
