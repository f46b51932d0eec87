"""Runs limit_cases.py, in a process of its own since no other test expects its driver."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("wrapped", ["local-sync", "vulkan"])
def test_ops_are_right_or_name_the_limit(build, wrapped):
    cases = Path(__file__).with_name("limit_cases.py")
    settings = {
        "STRIDEWISE_PLUGIN_PATH": str(build / "tests/plugins/limited"),
        "STRIDEWISE_TEST_WRAPPED": wrapped,
    }
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", cases],
        env=os.environ | settings,
        capture_output=True,
        text=True,
        timeout=550,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_conformance_check_passes_a_driver_without_int64(stridewise, build):
    result = stridewise(
        *("check", "limited:3", "--only", "ops."),
        STRIDEWISE_PLUGIN_PATH=build / "tests/plugins/limited",
        STRIDEWISE_TEST_WRAPPED="local-sync",
    )
    assert " 0 failed" in result.stdout, result.stdout
    assert "ok    ops.index_add" in result.stdout
