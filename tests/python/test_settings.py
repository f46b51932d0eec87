"""Settings hold for a whole process, so most of these tests start one."""

import json
import os
from pathlib import Path

import pytest

import stridewise as sw
from support import run_python

OFF = ["0", "false", "Off", "NO"]
ON = ["1", "True", "on", "yes"]

# Once a handle exists, only the value that the setting has already is accepted.
PRINT_WHETHER_VALIDATING = """
    sw.Device()
    try:
        sw.configure("validate", "1")
        print(True)
    except RuntimeError:
        print(False)
"""


@pytest.mark.parametrize("word", OFF + ON)
def test_a_word_means_the_same_in_the_environment_and_to_configure(word):
    start, expected = "\n    import stridewise as sw", f"{word in ON}\n"
    assert run_python(start + PRINT_WHETHER_VALIDATING, STRIDEWISE_VALIDATE=word) == expected
    program = f"{start}; sw.configure('validate', '{word}'){PRINT_WHETHER_VALIDATING}"
    assert run_python(program, STRIDEWISE_VALIDATE="1" if word in OFF else "0") == expected


@pytest.mark.parametrize("word", OFF)
def test_leaks_are_not_listed_when_that_is_off(word):
    program = """
        import ctypes, stridewise as sw
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(sw.ones(3)))
    """
    run_python(program, STRIDEWISE_VALIDATE="1", STRIDEWISE_VALIDATE_LEAKS=word)


@pytest.mark.parametrize("given_by", ["nobody", "the application", "the variable"])
def test_importing_keeps_a_library_path_that_was_given(given_by):
    program = f"""
        import ctypes, sys
        library = ctypes.CDLL({str(Path(sw.__file__).parents[2] / "lib/libstridewise.so")!r})
        if {given_by == "the application"}:
            library.sw_configure(b"library_path", b"/given")
        sys.path.append("/imported")
        import stridewise
        value = ctypes.c_char_p()
        library.sw_setting_get(b"library_path", ctypes.byref(value))
        print(value.value.decode())
    """
    variables = {"STRIDEWISE_LIBRARY_PATH": "/given"} if given_by == "the variable" else {}
    path = run_python(program, **variables).strip()
    assert path.endswith(":/imported") if given_by == "nobody" else path == "/given"


@pytest.mark.parametrize("word", OFF)
def test_off_is_no_path(word, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = "import stridewise as sw; {}; (sw.ones(3, device='vulkan') + 1).tolist()"
    run_python(program.format("pass"), STRIDEWISE_TRACE=word, STRIDEWISE_CACHE_DIR=word)
    run_python(program.format(f"sw.configure('trace', '{word}')"))
    assert list(tmp_path.iterdir()) == []


def test_configure_takes_pythons_values(tmp_path):
    program = f"""
        import pathlib, stridewise as sw
        sw.configure("validate", False)
        sw.configure("num_threads", 3)
        sw.configure("plugin_path", pathlib.Path("{tmp_path}"))
        sw.configure("trace", pathlib.Path("{tmp_path}/trace.json"))
        sw.configure("device", sw.Device("local-sync"))
        print(sw.ones(2).device, sw.Device("local-task").properties["compute_units"])
        sw.configure("trace", False)
    """
    assert run_python(program) == "local-sync:0 3\n"
    assert json.loads((tmp_path / "trace.json").read_text())


def test_a_path_is_never_a_word_for_off(tmp_path):
    run_python(f"""
        import os, pathlib, stridewise as sw
        os.chdir("{tmp_path}")
        sw.configure("trace", pathlib.Path("./off"))
        sw.ones(2)
    """)
    assert json.loads((tmp_path / "off").read_text())


def test_the_threads_are_fixed_once_their_driver_has_loaded():
    program = """
        import pytest, stridewise as sw
        sw.Device("local-sync")
        sw.configure("num_threads", 3)
        device = sw.Device("local-task")
        sw.configure("num_threads", "3")
        for late in (2, None):
            with pytest.raises(RuntimeError, match="'num_threads' is fixed"):
                sw.configure("num_threads", late)
        print(device.properties["compute_units"])
    """
    assert run_python(program, STRIDEWISE_NUM_THREADS="5") == "3\n"


def threads_with(**variables):
    program = "import stridewise as sw; print(sw.Device('local-task').properties['compute_units'])"
    return int(run_python(program, **{"STRIDEWISE_NUM_THREADS": "", **variables}))


def test_openmps_limit_on_threads_is_the_default():
    for value, count in [("1", 1), ("7,2", 7), (" 5 , 2", 5)]:
        assert threads_with(OMP_NUM_THREADS=value) == count
    assert threads_with(OMP_NUM_THREADS="1", STRIDEWISE_NUM_THREADS="3") == 3
    cores = threads_with(OMP_NUM_THREADS="")
    for junk in ("0", "-7", "7 threads", ",7", "9" * 20):
        assert threads_with(OMP_NUM_THREADS=junk) == cores


@pytest.mark.parametrize(
    ("name", "value", "error", "words"),
    [
        ("device", False, ValueError, "a device's name"),
        *[
            ("num_threads", value, ValueError, "'num_threads' is a whole number from 1 to 4096")
            for value in ("many", "2x", " 2", 0, -1, 4097, 2**32 + 1, True)
        ],
        ("plugin_path", "relative", ValueError, 'absolute folders, not "relative"'),
        ("plugin_path", Path("."), ValueError, "absolute folders"),
        ("plugin_path", f"/absolute{os.pathsep}relative", ValueError, "absolute folders"),
        ("validate", "maybe", ValueError, "'validate'.*maybe"),
        ("validate_leaks", 2, ValueError, "'validate_leaks'.*2"),
        ("trace", True, ValueError, "'trace' is a file"),
        ("cache_dir", True, ValueError, "'cache_dir' is a folder"),
        ("num_threads", 2.0, TypeError, "configure: num_threads: .* not float"),
        ("plugin_path", ["/absolute"], TypeError, "configure: plugin_path: .* not list"),
        (None, "1", TypeError, "configure: name must be a string"),
    ],
)
def test_bad_values_are_refused(name, value, error, words):
    with pytest.raises(error, match=words):
        sw.configure(name, value)
