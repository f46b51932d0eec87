"""Lets drivers find the vendors' libraries that are installed as Python packages."""

import os
import sys

VARIABLE = "STRIDEWISE_LIBRARY_PATH"


def search_path() -> str:
    """The setting library_path: the variable's folders, or else those that Python imports from."""
    folders = os.environ[VARIABLE].split(os.pathsep) if VARIABLE in os.environ else sys.path
    return os.pathsep.join(
        folder
        for folder in map(str, folders)
        if os.path.isabs(folder) and folder.isprintable() and os.pathsep not in folder
    )
