"""The sizes of our libraries and of those that they load, without symbols."""

import re
import subprocess
import tempfile
from pathlib import Path

from arena import Arena
from report import Table

C_RUNTIME = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread)[.-]")
CXX_RUNTIME = re.compile(r"libstdc\+\+|libgcc_s")


def loaded_core() -> Path:
    maps = Path("/proc/self/maps").read_text()
    return Path(re.findall(r" (/.*/libstridewise\.so[.\d]*)$", maps, re.MULTILINE)[0])


def needed_by(library: Path) -> set[Path]:
    listing = subprocess.check_output(["ldd", library], text=True)
    return {Path(path).resolve() for path in re.findall(r"=> (/.*) \(0x", listing)}


def stripped_bytes(library: Path) -> int:
    with tempfile.NamedTemporaryFile() as copy:
        subprocess.run(["strip", "--strip-unneeded", "-o", copy.name, library], check=True)
        return Path(copy.name).stat().st_size


def measure(_: Arena) -> list[Table]:
    """the stripped size of the core and a CPU plugin, and of the libraries that they need"""
    core = loaded_core()
    plugin = core.with_name("stridewise-driver-local-task.so")
    needed = {
        path for path in needed_by(core) | needed_by(plugin) if not C_RUNTIME.match(path.name)
    }
    runtime = {path for path in needed if CXX_RUNTIME.match(path.name)}
    others = needed - runtime
    names = sorted({re.split(r"[-_.]", path.name)[0] for path in others})
    groups = {
        "core": {core},
        "local-task": {plugin},
        "core plus local-task": {core, plugin},
        f"their libraries ({', '.join(names)})": others,
        "the C++ runtime": runtime,
    }
    table = Table("library sizes")
    for row, paths in groups.items():
        table.put(row, "stripped", sum(map(stripped_bytes, paths)), "bytes")
    return [table]
