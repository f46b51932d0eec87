"""Tells another library of our arrays, whichever of the two is imported first.

If the other comes second, a finder on `sys.meta_path` waits for it, and then leaves.
"""

import contextlib
import sys
import warnings
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any


class _ImportWatcher:
    """Finds nothing itself: the module comes from wherever it would without us."""

    def __init__(self, name: str, action: Callable[[], None]) -> None:
        self.name, self.action = name, action

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != self.name:
            return None
        others = [
            finder
            for finder in sys.meta_path
            if hasattr(finder, "find_spec") and not isinstance(finder, _ImportWatcher)
        ]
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
        self._watcher.action()


def when_imported(name: str, register: Callable[[], None], failure: str) -> None:
    """A library that has changed must not keep either package from being imported: it warns."""

    def try_to_register() -> None:
        try:
            register()
        except Exception as error:
            warnings.warn(f"{failure}: {error}", stacklevel=1)

    if sys.modules.get(name) is not None:
        try_to_register()
    else:
        sys.meta_path.insert(0, _ImportWatcher(name, try_to_register))
