"""Tells dask.array of our arrays, whichever of the two is imported first.

Dask has no entry point for that, and on a worker no code of the user's runs between the imports.
Nor does it call anything of ours before it first needs to know. So if Dask comes second, a finder
on `sys.meta_path` waits for it, and then leaves.
"""

import contextlib
import sys
import warnings
from importlib.machinery import ModuleSpec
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


def _try_to_register() -> None:
    """A Dask that has changed must not keep either package from being imported."""
    try:
        _register()
    except (ImportError, AttributeError, TypeError) as error:
        warnings.warn(f"this Dask cannot take Stridewise arrays as chunks: {error}", stacklevel=1)


class _ImportWatcher:
    """Finds nothing itself: Dask comes from wherever it would without us."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != "dask.array":
            return None
        others = [finder for finder in sys.meta_path if not isinstance(finder, _ImportWatcher)]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader, self)  # type: ignore[assignment]
        return spec


class _Loader:
    """Stands in for the module's loader, which other modules may share, until the module runs."""

    def __init__(self, loader: Any, watcher: _ImportWatcher) -> None:
        self._loader, self._watcher = loader, watcher

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        with contextlib.suppress(ValueError):
            sys.meta_path.remove(self._watcher)
        _try_to_register()


def install() -> None:
    if sys.modules.get("dask.array") is not None:
        _try_to_register()
    else:
        sys.meta_path.insert(0, _ImportWatcher())
