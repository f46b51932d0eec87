"""Compiled kernels on disk, each case in processes of its own."""

import concurrent.futures
import os
import zlib

import pytest

from support import run_python

PROGRAM = """
    import stridewise as sw
    device = sw.Device("{device}")
    x = sw.asarray([1.0, 2.0, 3.0], sw.float32, device=device)
    print(sw.fuse(lambda x: sw.sum(x * x + {constant}))(x).item(), end=" ")
    print(device.properties["compiled_kernels"], device.properties["loaded_kernels"])
"""
COMPILED, LOADED = "15.5 1 0\n", "15.5 0 1\n"


def run(device, folder, constant=0.5, **environment):
    program = PROGRAM.format(device=device, constant=constant)
    return run_python(program, STRIDEWISE_CACHE_DIR=str(folder), **environment)


def entries(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_second_process_compiles_nothing(device, tmp_path):
    assert run(device, tmp_path) == COMPILED
    # The CPU interprets a kernel until it is hot, and lavapipe has no binaries to give.
    properties = device.properties
    gives_none = device.name.startswith("local-") or "llvmpipe" in properties["description"]
    assert run(device, tmp_path) == (COMPILED if gives_none else LOADED)
    assert len(entries(tmp_path)) == (0 if gives_none else 1)


@pytest.fixture
def entry(tmp_path):
    assert run("opencl", tmp_path) == COMPILED
    (entry,) = entries(tmp_path)
    return entry


def flip_a_bit(contents):
    return contents[:-100] + bytes([contents[-100] ^ 1]) + contents[-99:]


def cut_short(contents):
    return contents[:-1]


def empty(contents):
    return b""


@pytest.mark.parametrize("damage", [flip_a_bit, cut_short, empty])
def test_a_damaged_entry_is_a_miss_and_is_replaced(tmp_path, entry, damage):
    entry.write_bytes(damage(entry.read_bytes()))
    assert [run("opencl", tmp_path) for _ in range(2)] == [COMPILED, LOADED]


def test_an_entry_serves_only_its_own_kernel(tmp_path, entry):
    assert run("opencl", tmp_path, constant=1.5) == "18.5 1 0\n"
    (other,) = set(entries(tmp_path)) - {entry}
    entry.write_bytes(other.read_bytes())
    assert run("opencl", tmp_path) == COMPILED


def test_the_key_names_the_device_and_its_driver_version(entry):
    program = """
        import stridewise as sw
        properties = sw.Device("opencl").properties
        print(properties["description"], properties["driver_version"], sep="\\n")
    """
    assert run_python(program).encode() in zlib.decompress(entry.read_bytes())


def test_the_least_recently_used_files_make_room(tmp_path, entry):
    entry.unlink()
    # The names are those of files that a killed writer leaves.
    old, new = entry.with_suffix(".0000000a"), entry.with_suffix(".0000000b")
    for age, path in [(2, new), (1, old)]:
        path.write_bytes(bytes(5 << 20))
        os.utime(path, (age, age))
    assert run("opencl", tmp_path) == COMPILED
    assert set(entries(tmp_path)) == {entry, new}


def test_eight_processes_share_a_cold_cache(tmp_path):
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert set(pool.map(run, ["opencl"] * 8, [tmp_path] * 8)) <= {COMPILED, LOADED}
    assert (run("opencl", tmp_path), len(entries(tmp_path))) == (LOADED, 1)


def test_a_folder_that_cannot_be_written_costs_only_time(tmp_path):
    # Permissions would not stop root.
    (tmp_path / "file").touch()
    assert run("opencl", tmp_path / "file" / "cache") == COMPILED


def test_the_default_folder_and_switching_off(tmp_path):
    assert run("opencl", "", XDG_CACHE_HOME=str(tmp_path)) == COMPILED
    assert len(entries(tmp_path / "stridewise")) == 1
    assert run("opencl", "off", XDG_CACHE_HOME=str(tmp_path)) == COMPILED
