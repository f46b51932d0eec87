"""Tells dask.array of our arrays, whichever of the two is imported first.

Dask has no entry point for that, and on a worker no code of the user's runs between the imports.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

from stridewise._core import Array
from stridewise._exchange import asarray


def _register() -> None:
    from dask.array import register_chunk_type
    from dask.array.dispatch import numel_lookup

    count_on_host = numel_lookup.dispatch(object)

    def count(x: Array, **keywords: Any) -> Array:
        """What means and variances divide by, which must lie on the device too."""
        return asarray(count_on_host(x, **keywords), device=x.device, copy=True)

    numel_lookup.register(Array, count)
    register_chunk_type(Array)


class _ImportWatcher:
    @staticmethod
    def find_spec(name: str, path: Any, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "dask.array" else None
        if spec is not None:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_register(module: Any) -> None:
                del loader.exec_module
                execute(module)
                _register()

            loader.exec_module = execute_and_register
        return spec


def install() -> None:
    if "dask.array" in sys.modules:
        _register()
    else:
        sys.meta_path.insert(0, _ImportWatcher)
