"""Validation mode. The setting holds for a whole process, so each test starts one."""

import os
import subprocess
import sys
from pathlib import Path

from support import ROOT, run_python


def test_planted_bugs_are_found(driver):
    cases = Path(__file__).with_name("planted_bugs.py")
    command = [sys.executable, "-m", "pytest", "-q", cases, f"--drivers={driver}"]
    subprocess.run(command, env=os.environ | {"STRIDEWISE_VALIDATE": "1"}, cwd=ROOT, check=True)


def test_it_can_be_set_after_import_but_not_later():
    program = """
        import ctypes, math, stridewise as sw
        configure = ctypes.CDLL(sw._core.__file__).sw_configure
        configure.restype = ctypes.c_void_p
        print(configure(b"validate", b"1") is None, math.isnan(sw.empty(()).item()))
        print(configure(b"validate", b"0") is None)
    """
    assert run_python(program, STRIDEWISE_VALIDATE="0") == "True True\nFalse\n"


def test_what_python_holds_at_exit_has_not_leaked():
    program = """
        import ctypes, stridewise as sw
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(sw.ones(3) + 1))
    """
    run_python(program, STRIDEWISE_VALIDATE="1")
