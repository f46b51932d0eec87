"""The methods of an Array that only respell a function. _core.pyi declares them."""

import sys
from types import ModuleType

from stridewise._core import Array
from stridewise._info import API_VERSIONS


def __array_namespace__(self: Array, /, *, api_version: str | None = None) -> ModuleType:
    """The stridewise module."""
    if api_version is not None and api_version not in API_VERSIONS:
        raise ValueError(f"the Array API version {api_version!r} is none of {API_VERSIONS}")
    return sys.modules["stridewise"]


def install() -> None:
    Array.__array_namespace__ = __array_namespace__
