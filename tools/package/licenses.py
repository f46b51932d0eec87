"""Finds the licences of the other projects whose code is in a build."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

# Their headers only declare what the user's system provides.
SYSTEM = re.compile(r"python|sysroot_.*|kernel-headers_.*")
# What they add to a program is under GCC's Runtime Library Exception.
GCC = re.compile(r"(gcc|gxx|libgcc|libstdcxx)([-_].*)?")
SITE_PACKAGES = "lib/python{}.{}/site-packages".format(*sys.version_info)


def inputs(build: Path, bundled: list[Path], prefixes: list[Path]) -> set[Path]:
    """Each header that was compiled, and the original of each library that was bundled."""
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    headers = {line.strip() for line in listing.splitlines() if line.startswith(" ")}
    names = [re.sub(r"-sw\w{8}\.so", ".so", path.name) for path in bundled]
    originals = {prefix / "lib" / name for prefix in prefixes for name in names}
    return {Path(os.path.normpath(build / header)) for header in headers} | originals


def of_conda_packages(files: set[Path], prefix: Path) -> dict[str, Path]:
    used = {str(file.relative_to(prefix)) for file in files if file.is_relative_to(prefix)}
    found: dict[str, Path] = {}
    for record in prefix.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        name = package["name"]
        # A package for any Python may list its files without the interpreter's folder.
        owned = {re.sub("^site-packages", SITE_PACKAGES, file) for file in package["files"]}
        if SYSTEM.fullmatch(name) or used.isdisjoint(owned):
            continue
        if GCC.fullmatch(name):
            found["gcc/RUNTIME.LIBRARY.EXCEPTION"] = (
                prefix / "share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION"
            )
            continue
        folder = Path(package["extracted_package_dir"], "info/licenses")
        texts = [path for path in folder.rglob("*") if path.is_file()]
        if not texts:
            sys.exit(
                f"The licence of {name} is not in {folder}. If the installer's cache was cleaned,"
                f" delete {prefix} to install afresh."
            )
        found |= {f"{name}/{text.relative_to(folder)}": text for text in texts}
    return found


def collect(
    build: Path, bundled: list[Path], prefixes: list[Path], debian: Path
) -> dict[str, Path]:
    """Each licence's file, by the path that it takes in a package."""
    files = inputs(build, bundled, prefixes)
    found: dict[str, Path] = {}
    for prefix in prefixes:
        found |= of_conda_packages(files, prefix)
    if any(file.name == "ze_api.h" for file in files):
        unpacked = debian / "usr/share/doc/libze-dev/copyright"
        found["level-zero/copyright"] = (
            unpacked if unpacked.exists() else Path("/usr/share/doc/libze-dev/copyright")
        )
    return found
