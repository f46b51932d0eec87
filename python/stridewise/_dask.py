"""Tells dask.array of our arrays.

Dask has no entry point for that, and on a worker no code of the user's runs between the imports.
Nor does it call anything of ours before it first needs to know.
"""

from typing import Any

from stridewise._core import Array
from stridewise._exchange import asarray
from stridewise._imports import when_imported


def _register() -> None:
    from dask.array import register_chunk_type
    from dask.array.dispatch import numel_lookup

    count_on_host = numel_lookup.dispatch(object)

    def count(x: Array, **keywords: Any) -> Array:
        """What means and variances divide by, which must lie on the device too."""
        return asarray(count_on_host(x, **keywords), device=x.device, copy=True)

    numel_lookup.register(Array, count)
    register_chunk_type(Array)


def install() -> None:
    when_imported("dask.array", _register, "this Dask cannot take Stridewise arrays as chunks")
