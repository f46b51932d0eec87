"""Finds, loads and refuses plugins, as seen through `stridewise devices`."""

import os
import shutil
import subprocess

import pytest


def file_of(folder, name):
    return folder / f"stridewise-driver-{name}.so"


@pytest.fixture
def place(build):
    """Copies variant_driver.c's library, which takes its name and its fault from its file."""

    def copy(folder, name, library="variant_driver.so"):
        folder.mkdir(exist_ok=True)
        return shutil.copy(build / "tests/plugins" / library, file_of(folder, name))

    return copy


@pytest.fixture
def devices(stridewise):
    """Gives the rest of each line for its first word. The command itself must succeed."""

    def run(plugin_path, **options):
        result = stridewise("devices", STRIDEWISE_PLUGIN_PATH=plugin_path, **options)
        assert (result.returncode, result.stderr) == (0, "")
        return dict(line.split(maxsplit=1) for line in result.stdout.splitlines())

    return run


@pytest.fixture
def reason(devices, place, tmp_path):
    """Why the driver in `tmp_path` has no device. Those listed before and after it must work."""

    def run(name, **options):
        place(tmp_path, "a-good-one")
        place(tmp_path, "zz-good-one")
        lines = devices(tmp_path, **options)
        assert {"a-good-one:0", "local-sync:0", "local-task:0", "zz-good-one:0"} <= set(lines)
        assert lines[name].startswith("no device: ")
        assert str(file_of(tmp_path, name)) in lines[name]
        return lines[name]

    return run


@pytest.mark.parametrize("name", ["older", "first-release", "newer"])
def test_loader_takes_a_table_of_another_size(stridewise, place, tmp_path, name):
    """Every entry that the core does not share with the table ends the process."""
    place(tmp_path, name)
    only = "memory.wrap,copy,ops.add,optional.replay,process"
    result = stridewise("check", name, "--only", only, STRIDEWISE_PLUGIN_PATH=tmp_path)
    assert result.returncode == 0, result.stdout
    assert f"skip  memory.wrap: {name}:0 cannot use host memory in place" in result.stdout
    assert "skip  process.saved_kernels: the driver saves no binaries" in result.stdout
    assert "skip  optional.replay: the driver makes no recordings" in result.stdout
    assert f"{name}:0: 5 passed, 0 failed, 3 skipped" in result.stdout


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("next-version", "has plugin ABI version 2, and this library needs 1"),
        ("too-short", "has a table of 112 bytes; the least is 120"),
        ("no-submit", "lacks the required entry queue_submit"),
        ("no-import", "host_memory needs the entry memory_import_host"),
        ("no-memory-size", "does not answer the required key memory_bytes"),
        ("tableless", "returned no driver table"),
        ("nameless", "needs a name"),
        ("misnamed", "holds the driver 'other', not 'misnamed'"),
        ("refusing", "the card is unplugged"),
        ("deviceless", "found no device"),
    ],
)
def test_loader_refuses_a_bad_table(reason, place, tmp_path, name, expected):
    place(tmp_path, name)
    assert expected in reason(name)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda file: file.write_text("Not a library at all.\n" * 9), "invalid ELF header"),
        (lambda file: file.touch(), "file too short"),
        (lambda file: file.mkdir(), "not a regular file"),
        (os.mkfifo, "not a regular file"),
        (lambda file: file.symlink_to("nowhere"), "No such file"),
    ],
    ids=["text", "empty", "folder", "pipe", "dangling link"],
)
def test_loader_refuses_what_is_no_library(reason, tmp_path, make, expected):
    make(file_of(tmp_path, "odd"))
    assert expected in reason("odd")


@pytest.mark.parametrize("size", [100, 1000, 5000])
def test_loader_refuses_a_half_copied_plugin(reason, place, tmp_path, size):
    os.truncate(place(tmp_path, "half"), size)
    assert "truncated" in reason("half")


def test_loader_refuses_a_library_that_is_no_plugin(reason, place, tmp_path):
    place(tmp_path, "plain", "dependency/libdependency.so")
    assert "does not export sw_plugin_entry" in reason("plain")


def test_loader_names_a_missing_dependency(reason, devices, place, build, tmp_path):
    place(tmp_path, "example", "dependent_driver.so")
    assert "libdependency.so: cannot open shared object file" in reason("example")
    assert "example:0" in devices(tmp_path, LD_LIBRARY_PATH=build / "tests/plugins/dependency")


def test_loader_names_what_an_old_dependency_lacks(devices, place, tmp_path):
    plugin = place(tmp_path, "example", "dependent_driver.so")
    old = [os.environ["CC"], "-shared", "-xc", os.devnull, "-o", tmp_path / "libdependency.so"]
    subprocess.run(old, check=True)
    lines = devices(tmp_path, LD_LIBRARY_PATH=tmp_path)
    assert f"{plugin}: undefined symbol: ExampleTable" in lines["example"]
    assert "local-task:0" in lines


def test_loader_takes_the_first_of_a_name(devices, place, tmp_path):
    one, two = place(tmp_path / "one", "twin"), place(tmp_path / "two", "twin")
    assert str(one) in devices(f"{one.parent}:{two.parent}")["twin:0"]
    assert str(two) in devices(f"{tmp_path / 'absent'}:{two.parent}:{one.parent}")["twin:0"]


def test_loader_does_not_pass_over_a_broken_first(devices, place, tmp_path):
    second = place(tmp_path / "two", "twin")
    file_of(tmp_path, "twin").touch()
    assert str(file_of(tmp_path, "twin")) in devices(f"{tmp_path}:{second.parent}")["twin"]


def test_loader_prefers_the_path_to_its_own_folder(devices, place, tmp_path):
    override = place(tmp_path, "local-sync")
    assert str(override) in devices(tmp_path)["local-sync:0"]


@pytest.mark.parametrize("plugin_path", ["", ".", ":", "./", "below", "/absent:"])
def test_loader_ignores_the_working_directory(devices, stridewise, place, tmp_path, plugin_path):
    for folder in (tmp_path, tmp_path / "below"):
        place(folder, "stray")
        place(folder, "local-sync")
        (folder / "libstdc++.so.6").touch()
    lines = devices(plugin_path, cwd=tmp_path)
    assert not any(name.startswith("stray") for name in lines)
    assert "stridewise-driver" not in lines["local-sync:0"]
    result = stridewise("check", "stray", cwd=tmp_path, STRIDEWISE_PLUGIN_PATH=plugin_path)
    assert "unknown driver 'stray'" in result.stderr


def test_loader_takes_no_path_for_a_name(stridewise, place, tmp_path):
    (tmp_path / "stridewise-driver-x").mkdir()
    place(tmp_path, "real")
    name = "x/../stridewise-driver-real"
    assert "unknown driver" in stridewise("check", name, STRIDEWISE_PLUGIN_PATH=tmp_path).stderr
