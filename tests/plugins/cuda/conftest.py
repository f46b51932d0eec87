"""Lets these tests use the helpers of the Python suite and of the tests of adoption."""

import sys
from pathlib import Path

sys.path += [str(Path(__file__).parents[2] / name) for name in ("python", "plugins/adoption")]
