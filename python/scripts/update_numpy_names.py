"""Rewrites the list of names at the end of docs/numpy.md, from the built package and NumPy.

tools/dev exec python python/scripts/update_numpy_names.py
"""

import importlib
import inspect
import pkgutil
import textwrap
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import stridewise as sw
from stridewise import _core, _names

PAGE = Path(__file__).parents[2] / "docs" / "numpy.md"
MARKER = "<!-- All that follows is written by python/scripts/update_numpy_names.py. -->\n"


def public(namespace: object) -> set[str]:
    names = getattr(namespace, "__all__", dir(namespace))
    return {name for name in names if not name.startswith("_")}


def entry(title: str, names: Iterable[str]) -> str:
    listed = " ".join(f"`{name}`" for name in sorted(names, key=lambda name: (name.lower(), name)))
    return textwrap.fill(f"- **{title}:** {listed}", 120, subsequent_indent="  ") + "\n"


def topics() -> dict[str, set[str]]:
    """The names that NumPy has too, by where we define them."""
    remaining = public(sw) & public(np)
    remaining -= {name for name in remaining if inspect.ismodule(getattr(sw, name))}
    found = {"Ops": remaining & set(_core._ops)}
    for module in pkgutil.iter_modules(_names.__path__):
        if not module.name.startswith("_"):
            names = public(importlib.import_module(f"{_names.__name__}.{module.name}"))
            found[module.name.replace("_", " ").capitalize()] = remaining & names - found["Ops"]
    found["Others"] = remaining.difference(*found.values())
    return {title: names for title, names in found.items() if names}


def modules(ours: object, theirs: object, prefix: str = "") -> dict[str, set[str]]:
    """The names that we share within each module that we share."""
    found: dict[str, set[str]] = {}
    for name in sorted(public(ours) & set(dir(theirs))):
        if inspect.ismodule(module := getattr(ours, name)):
            inner = modules(module, getattr(theirs, name), f"{prefix}{name}.")
            members = public(module) & public(getattr(theirs, name))
            found |= inner or {f"`{prefix}{name}`": members}
    return found


def current_page() -> str:
    have = topics() | modules(sw, np) | {"`ndarray`": public(sw.Array) & public(np.ndarray)}
    lack = {
        "In `numpy`": public(np) - public(sw),
        "In `ndarray`": public(np.ndarray) - public(sw.Array),
    }
    return "".join(
        [
            PAGE.read_text(encoding="utf-8").partition(MARKER)[0],
            MARKER,
            "\n## What exists\n\n",
            *(entry(*each) for each in have.items()),
            "\n## What does not\n\n",
            *(entry(*each) for each in lack.items()),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
