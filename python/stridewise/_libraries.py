"""Lets drivers find the vendors' libraries that are installed as Python packages."""

import os
import sys


def search_path() -> str:
    """The default of the setting library_path: the folders that Python imports from."""
    return os.pathsep.join(
        folder
        for folder in map(str, sys.path)
        if os.path.isabs(folder) and folder.isprintable() and os.pathsep not in folder
    )
