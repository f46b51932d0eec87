"""The members of an Array that show or change how it sees its memory. _core.pyi declares them."""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING

from stridewise import _core
from stridewise._core import Array, DType
from stridewise._order import is_row_major

if TYPE_CHECKING:
    from stridewise._core import _DTypeLike, _Integers

_FLAGS = ("c_contiguous", "f_contiguous", "writeable")
_SHORT_FLAGS = {"C": "c_contiguous", "F": "f_contiguous", "W": "writeable"}


class Flags:
    """An array's layout and whether it can be written, as attributes and as keys such as "C"."""

    __slots__ = ("_array",)

    def __init__(self, array: Array) -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        return is_row_major(self._array)

    @property
    def f_contiguous(self) -> bool:
        return is_row_major(self._array.T)

    contiguous, fortran = c_contiguous, f_contiguous

    @property
    def forc(self) -> bool:
        return self.c_contiguous or self.f_contiguous

    @property
    def writeable(self) -> bool:
        return not self._array._is_read_only

    @writeable.setter
    def writeable(self, value: bool) -> None:
        setflags(self._array, bool(value))

    def _attribute(self, key: str) -> str:
        name = _SHORT_FLAGS.get(key, key.lower())
        if not isinstance(getattr(Flags, name, None), property):
            raise KeyError(f"there is no flag {key!r}")
        return name

    def __getitem__(self, key: str) -> bool:
        return bool(getattr(self, self._attribute(key)))

    def __setitem__(self, key: str, value: bool) -> None:
        setattr(self, self._attribute(key), value)

    def __repr__(self) -> str:
        return "".join(f"  {name.upper()} : {self[name]}\n" for name in _FLAGS)


def _refuse_while_tracing(what: str, instead: str) -> None:
    if _core._Tracer.is_tracing():
        raise RuntimeError(f"a fused function cannot {what}; {instead}")


def setflags(self: Array, write: bool | None = None) -> None:
    """Makes the array read-only, for good. Its earlier views stay as they are."""
    if write is None or bool(write) != self._is_read_only:
        return
    if write:
        raise ValueError("a read-only array cannot become writeable; copy it")
    _refuse_while_tracing("make an array read-only", "do that outside")
    self._become(self._alias(self.dtype, self.shape, self.strides, read_only=True))


def _assign_shape(self: Array, shape: _Integers) -> None:
    if self._is_scalar:
        raise AttributeError("a scalar's shape cannot be assigned")
    # A replay could not repeat the change to an array that outlives the call.
    if not self._is_placeholder or _core._Tracer.is_exporting():
        _refuse_while_tracing("assign the shape of an array that it was given", "use reshape")
    try:
        reshaped = _core.reshape(self, shape, copy=False)
    except ValueError:
        _core.reshape(self, shape)  # This raises if the size is what is wrong.
        raise AttributeError(
            "that shape needs a copy, and cannot be assigned; use reshape"
        ) from None
    self._become(reshaped)


def view(self: Array, dtype: _DTypeLike | None = None, type: builtins.type | None = None) -> Array:
    """The same memory as another dtype. If its size differs, so does the last axis."""
    if dtype is Array:
        dtype, type = None, Array
    if type not in (None, Array):
        raise TypeError(f"view: an Array cannot become {type!r}")
    wanted = self.dtype if dtype is None else DType(dtype)
    if self._is_scalar:
        return view(self[...], wanted)[()]
    if wanted == self.dtype:
        return self[...]
    return self._view_as(wanted)


def install() -> None:
    members = {
        "flags": property(Flags),
        "setflags": setflags,
        "shape": property(vars(Array)["shape"].fget, _assign_shape),
        "view": view,
    }
    for name, member in members.items():
        setattr(Array, name, member)
