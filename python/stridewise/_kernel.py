"""The `kernel` decorator, which hands a function's source to the library."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

from stridewise._core import _find_the_same, _Kernel
from stridewise._kernel_source import (
    MISSING,
    Definitions,
    Lookup,
    Wrapper,
    are_current,
    gather_source,
)
from stridewise._pickling import is_importable


@dataclasses.dataclass(frozen=True, slots=True)
class Version:
    """A kernel as it is for one set of values of the names that it uses."""

    text: tuple[str, str | None]  # The source, with all that it names, and the entry.
    compiled: _Kernel
    lookups: list[Lookup]


class Kernel(Wrapper):
    """What one work-item does. Call it with its arguments, a grid and perhaps a workgroup size."""

    __wrapped__: Callable[..., object]

    def __init__(self, definition: Callable[..., object] | str, entry: str | None) -> None:
        if isinstance(definition, str):
            compiled = _Kernel(definition, entry)
            self._version: Version | None = Version((definition, entry), compiled, [])
            self.__name__ = self.__qualname__ = compiled.name
            return
        functools.update_wrapper(self, definition)
        self._version = None
        self._definitions: Definitions = {}
        # What it names may be defined further down, and is then looked for at the first call.
        with contextlib.suppress(NameError):
            self._current()

    @property
    def _compiled(self) -> _Kernel:
        """The same object for as long as the kernel means the same."""
        return self._current().compiled

    def _current(self) -> Version:
        old = self._version
        if old is not None and (_find_the_same(old.lookups, MISSING) or are_current(old.lookups)):
            return old
        text, lookups = gather_source(self.__wrapped__, self._definitions)
        compiled = old.compiled if old is not None and old.text == text else _Kernel(*text)
        self._version = new = Version(text, compiled, lookups)
        return new

    def __call__(
        self,
        *arguments: Any,
        grid: int | Sequence[int],
        workgroup: int | Sequence[int] | None = None,
    ) -> None:
        self._current().compiled.dispatch(arguments, grid, workgroup)

    def __reduce__(self) -> str | tuple[Any, ...]:
        return self.__qualname__ if is_importable(self) else (kernel, self._current().text)

    def __repr__(self) -> str:
        return f"<kernel {self.__qualname__}>"


def kernel(definition: Callable[..., object] | str, /, entry: str | None = None) -> Kernel:
    """Makes a kernel that runs on every device, from a function or from source text.

    A function brings in the helper functions and constants that it names, with the values that
    they have at each call. In text, `entry` names the kernel; by default it is the last function.
    """
    if not isinstance(definition, str) and (entry is not None or not callable(definition)):
        raise TypeError("kernel takes a function, or source text and perhaps an entry name")
    return Kernel(definition, entry)
