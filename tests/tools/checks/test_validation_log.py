"""The checks that fail a test run on a message of validation's must themselves be able to fail."""

import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[3] / "tools/checks"))
from run_tests import logged_findings

MESSAGE = "stridewise: validation: leak"
TESTS = f"""
import os, subprocess
def test_quiet(): os.write(2, b"something else")
def test_own(): os.write(2, b"{MESSAGE}")
def test_child(): subprocess.run(["sh", "-c", "echo {MESSAGE} >&2"], capture_output=True)
"""


def test_a_message_fails_a_python_test(tmp_path):
    shutil.copy(Path(__file__).parents[2] / "conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", "-q"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "2 failed, 1 passed" in result.stdout


def test_a_message_from_a_passing_program_is_found(tmp_path):
    (tmp_path / "CTestTestfile.cmake").write_text(f'add_test(it sh -c "cat {tmp_path}/said >&2")')
    (tmp_path / "said").write_text(f"{MESSAGE}\n")
    subprocess.run(["ctest", "--test-dir", tmp_path], capture_output=True, check=True)
    assert logged_findings(tmp_path) == [MESSAGE]
