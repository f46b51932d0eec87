"""The `kernel` decorator, which hands a function's source to the library."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

from stridewise._core import _Kernel
from stridewise._pickling import is_importable


class Kernel:
    """What one work-item does. Call it with its arguments, a grid and perhaps a workgroup size."""

    __wrapped__: Callable[..., object]

    def __init__(self, definition: Callable[..., object] | str, entry: str | None) -> None:
        if isinstance(definition, str):
            self._text = (definition, entry)
            self.__name__ = self.__qualname__ = self._compiled.name
            return
        # A kernel that is wrapped again must not pass on what it has cached.
        functools.update_wrapper(self, definition, updated=())
        # What it names may be defined further down, and is then looked for at the first call.
        with contextlib.suppress(NameError):
            _ = self._compiled

    @functools.cached_property
    def _text(self) -> tuple[str, str | None]:
        """The source, with all that it names, and the entry."""
        from stridewise._kernel_source import gather_source  # Slow to import.

        return gather_source(self.__wrapped__)

    @functools.cached_property
    def _compiled(self) -> _Kernel:
        return _Kernel(*self._text)

    def __call__(
        self,
        *arguments: Any,
        grid: int | Sequence[int],
        workgroup: int | Sequence[int] | None = None,
    ) -> None:
        self._compiled.dispatch(arguments, grid, workgroup)

    def __reduce__(self) -> str | tuple[Any, ...]:
        return self.__qualname__ if is_importable(self) else (kernel, self._text)

    def __repr__(self) -> str:
        return f"<kernel {self.__qualname__}>"


def kernel(definition: Callable[..., object] | str, /, entry: str | None = None) -> Kernel:
    """Makes a kernel that runs on every device, from a function or from source text.

    A function brings in the helper functions and constants that it names, with the values that
    they have then. In text, `entry` names the kernel; by default it is the last function.
    """
    if not isinstance(definition, str) and (entry is not None or not callable(definition)):
        raise TypeError("kernel takes a function, or source text and perhaps an entry name")
    return Kernel(definition, entry)
