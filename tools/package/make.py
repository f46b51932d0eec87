"""Builds the wheel and the C SDK into build/dist, for `tools/dev package`.

usage: make.py DEBIAN_FOLDER

pip builds what `pip install` would. This adds the licences and a manylinux tag, and cuts the SDK
out of the result, with the Rust crate beside it.
"""

import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import licenses

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/wheel"
DIST = ROOT / "build/dist"
CRATE = ("Cargo.lock", "Cargo.toml", "build.rs", "rustfmt.toml", "src", "tests")


def run(module: str, *arguments: str | Path) -> None:
    if subprocess.run([sys.executable, "-m", module, *arguments], check=False).returncode != 0:
        sys.exit(f"tools/dev package: {module} failed; its reason is above.")


def build_wheel(work: Path) -> Path:
    # A stale cache would keep the dependencies of another prefix. ccache makes up for the loss.
    shutil.rmtree(BUILD, ignore_errors=True)
    # As in the preset `dev`, whose objects are then reused.
    same_flags = "-Ccmake.define.CMAKE_COMPILE_WARNING_AS_ERROR=ON"
    run("pip", "wheel", "-v", "--no-build-isolation", "--no-deps", same_flags, "-w", work, ROOT)
    return next(work.glob("*.whl"))


def add_licenses(tree: Path, debian: Path) -> Path:
    folder = next(tree.glob("*.dist-info")) / "licenses"
    bundled = list(tree.glob("stridewise/lib/*-sw*.so*"))
    prefixes = [Path(sys.prefix), Path(os.environ["LLVM_ROOT"])]
    for name, text in licenses.collect(BUILD, bundled, prefixes, debian).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(text, folder / name)
    return folder


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    return entry.replace(uid=0, gid=0, uname="root", gname="root", deep=False)


def without_python(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """In the wheel, `lib` is also the Python package of that name."""
    return None if entry.name.endswith(".py") else anonymous(entry)


def pack_sdk(tree: Path, license_folder: Path) -> None:
    name = f"{tree.name}-linux-{platform.machine()}"
    with tarfile.open(DIST / f"{name}.tar.gz", "w:gz", compresslevel=6) as archive:
        for part in ("bin", "include", "lib"):
            archive.add(tree / "stridewise" / part, f"{name}/{part}", filter=without_python)
        for part in CRATE:
            archive.add(ROOT / "rust" / part, f"{name}/rust/{part}", filter=anonymous)
        archive.add(license_folder, f"{name}/licenses", filter=anonymous)


def main(debian: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        wheel = build_wheel(work)
        run("wheel", "unpack", "--dest", work / "tree", wheel)
        tree = next((work / "tree").iterdir())
        license_folder = add_licenses(tree, debian)
        run("wheel", "pack", "--dest-dir", work, tree)
        shutil.rmtree(DIST, ignore_errors=True)
        # Nothing is left to repair. It reads the oldest Linux that will do off the binaries.
        run("auditwheel", "repair", "--plat", "auto", "--wheel-dir", DIST, wheel)
        pack_sdk(tree, license_folder)
    for path in sorted(DIST.iterdir()):
        print(f"{path}: {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
