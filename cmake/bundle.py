"""Makes an installation self-contained. `cmake --install` runs it for a wheel.

usage: bundle.py FOLDER PATCHELF STRIP NM [PRIVATE_PATH...]

Each shared library that the folder's binaries need, and that not every Linux has, is copied into
FOLDER/lib. Its name and its symbols gain a digest of its contents, so the loader never takes
another copy for it, or it for another copy, however either is loaded.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# A private C++ runtime would share its global objects with the system's, so ours is linked
# statically and the bundled libraries use the system's.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|util|gcc_s|stdc\+\+))\.so.*")


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def is_binary(path: Path) -> bool:
    return path.is_file() and path.read_bytes().startswith(b"\x7fELF")


def dependencies(binary: Path) -> dict[str, Path]:
    """Where the loader finds each library that it needs, directly or not."""
    found = {}
    for name, place in re.findall(r"^\t(\S+) => (.*?)(?: \(0x\w+\))?$", run("ldd", binary), re.M):
        if place == "not found":
            sys.exit(f"{binary.name} needs {name}, which the loader does not find")
        found[Path(name).name] = Path(place)
    return found


def digest(*files: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]


def exports(nm: str, libraries: list[Path]) -> set[str]:
    """Without their versions, and without the symbols that only name a version."""
    listing = run(nm, "--dynamic", "--defined-only", "--portability", *libraries)
    return set(re.findall(r"^([^@\s]+)\S* [^A] ", listing, re.M))


def private_symbols(nm: str, bundled: list[Path], system: list[Path]) -> dict[str, str]:
    """Those that the system defines too, such as a template's instances, may be needed of it."""
    suffix = f".sw{digest(*sorted(bundled))}"  # Debuggers still demangle a name with this.
    return {name: name + suffix for name in exports(nm, bundled) - exports(nm, system)}


def rename_symbols(patchelf: str, binary: Path, symbols: dict[str, str]) -> None:
    with tempfile.NamedTemporaryFile("w") as table:
        table.writelines(f"{old} {new}\n" for old, new in symbols.items())
        table.flush()
        run(patchelf, "--rename-dynamic-symbols", table.name, binary)
    # auditwheel takes zlib-ng's symbol versions for unknown ones of the system's zlib.
    binary.write_bytes(binary.read_bytes().replace(b"\0ZLIB_NG_", b"\0SW_ZLNG_"))


def blank_paths(binary: Path, paths: list[str]) -> None:
    """Headers put their paths into messages. Mapping them as we compile would defeat ccache."""
    data = binary.read_bytes()
    for path in map(os.fsencode, sorted(paths, key=len, reverse=True)):
        data = re.sub(re.escape(path + b"/") + rb"(?=include/|lib/)", b"." * len(path) + b"/", data)
    binary.write_bytes(data)


def main(folder: Path, patchelf: str, strip: str, nm: str, private_paths: list[str]) -> None:
    lib = folder / "lib"
    binaries = [path for path in folder.rglob("*") if is_binary(path)]
    # Until they are rewritten, the binaries search where the build found their dependencies.
    needed = {name: path for binary in binaries for name, path in dependencies(binary).items()}
    system = [path for name, path in needed.items() if SYSTEM.fullmatch(name)]
    names = {
        name: name.replace(".so", f"-sw{digest(path)}.so", 1)
        for name, path in needed.items()
        if not SYSTEM.fullmatch(name) and not (lib / name).exists()
    }
    copies = [Path(shutil.copyfile(needed[name], lib / new)) for name, new in names.items()]
    symbols = private_symbols(nm, copies, system) if copies else {}

    for binary in binaries + copies:
        run(strip, "--strip-unneeded", binary)
        rename_symbols(patchelf, binary, symbols)
        # An RPATH rather than a RUNPATH, which would hide the program's own search path from our
        # libraries: a conda Python would get the system's libstdc++, too old for its packages.
        way = os.path.relpath(lib, binary.parent)
        run(patchelf, "--force-rpath", "--set-rpath", f"$ORIGIN/{way}".removesuffix("/."), binary)
        if binary in copies:
            run(patchelf, "--set-soname", binary.name, binary)
        for name in names.keys() & run(patchelf, "--print-needed", binary).split():
            run(patchelf, "--replace-needed", name, names[name], binary)
        blank_paths(binary, private_paths)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3], sys.argv[4], [x for x in sys.argv[5:] if x])
