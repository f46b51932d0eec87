"""Checks that each folder of core/ includes only those below it. docs/architecture.md has why."""

import re
from collections.abc import Iterable
from pathlib import Path

# From the top down. The folders of one layer may include each other only if they are in a set.
LAYERS: list[list[str | set[str]]] = [
    ["io", "exchange", "native"],
    ["function"],
    ["program"],
    ["ops"],
    ["algorithms"],
    ["language"],
    ["plan"],
    ["compiler/codegen"],
    ["compiler/schedule"],
    ["compiler/fusion"],
    ["compiler/graph"],
    ["compiler/targets"],
    ["compiler/math"],
    ["compiler/ir"],
    [{"device", "memory", "list"}],
    ["base"],
]
SHARED = "base/platform/"  # headers alone, since a plugin does not link to the core
INCLUDE = re.compile(
    r'^#\s*(?:include|define HWY_TARGET_INCLUDE)[\s\\]*"core/([^"]+)"', re.MULTILINE
)

# For each folder: its depth, and the folders that count as one with it.
_PLACES = {
    folder: (depth, group)
    for depth, layer in enumerate(LAYERS)
    for group in [entry if isinstance(entry, set) else {entry} for entry in layer]
    for folder in group
}


def folder_of(path: str) -> str | None:
    """For a path within core/."""
    return next((name for name in _PLACES if re.match(rf"{name}[/.]", path)), None)


def faults(core: Path, files: Iterable[Path]) -> list[str]:
    found = []
    for file in files:
        name = file.relative_to(core).as_posix()
        folder = folder_of(name)
        if folder is None:
            found.append(f"core/{name} lies in no layer")
            continue
        depth, group = _PLACES[folder]
        for header in INCLUDE.findall(file.read_text(encoding="utf-8")):
            other = folder_of(header)
            if other is not None and other not in group and _PLACES[other][0] <= depth:
                found.append(f"core/{name} includes core/{header}, which is not below it")
    return found


def plugin_faults(root: Path, files: Iterable[Path]) -> list[str]:
    """Plugins, and the platform library that they share, include no more of the core."""
    return [
        f"{file.relative_to(root).as_posix()} includes core/{header}, which is not in core/{SHARED}"
        for file in files
        for header in INCLUDE.findall(file.read_text(encoding="utf-8"))
        if not header.startswith(SHARED)
    ]


def check(core: Path, files: Iterable[Path]) -> bool:
    shared = [*(core.parent / "plugins").rglob("*.[hc]*"), *(core / SHARED).glob("*.h")]
    found = faults(core, files) + plugin_faults(core.parent, shared)
    for fault in found:
        print(fault)
    return not found
