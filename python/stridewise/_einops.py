"""Tells einops of our arrays. It finds its backends among the subclasses of one class."""

import sys
from typing import Any

from stridewise._imports import when_imported

_BACKENDS: list[type] = []  # A class refers to its subclasses only weakly.


def _register() -> None:
    numpy_backend: Any = sys.modules["einops._backends"].NumpyBackend

    class Backend(numpy_backend):  # type: ignore[misc]
        framework_name = "stridewise"

        def __init__(self) -> None:
            self.np = sys.modules["stridewise"]

    _BACKENDS.append(Backend)


def install() -> None:
    when_imported("einops._backends", _register, "this einops cannot take Stridewise arrays")
