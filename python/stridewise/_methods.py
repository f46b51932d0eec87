"""The members of an Array that only respell a function, with NumPy's parameters.

_core.pyi declares them.
"""

from __future__ import annotations

import operator
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any, BinaryIO

from stridewise import _core, _format, _pickling
from stridewise._core import Array
from stridewise._flat import FlatIterator
from stridewise._info import API_VERSIONS
from stridewise._names._forms import FORMS
from stridewise._names._operands import check_cast
from stridewise._order import in_order

if TYPE_CHECKING:
    from stridewise._core import _Axes, _DeviceLike, _DTypeLike, _Integers, _Operand, _Path

# For these, x.f(...) is f(x, ...).
_FUNCTIONS = """
    all any argmax argmin argpartition argsort choose clip conj conjugate cumprod cumsum diagonal
    dot max mean min nonzero prod put ravel repeat round searchsorted squeeze std sum swapaxes take
    trace var
""".split()  # noqa: SIM905

_MEMBERS: dict[str, object] = {}


def _method[F](function: F) -> F:
    _MEMBERS[function.__name__] = function  # type: ignore[attr-defined]
    return function


def _function(name: str) -> Any:
    return getattr(sys.modules["stridewise"], name)


def _as_method(name: str) -> Callable[..., Any]:
    """A built-in function does not bind to an instance, as one in Python does."""
    function = _function(name)

    def method(self: Array, /, *arguments: Any, **keywords: Any) -> Any:
        return function(self, *arguments, **keywords)

    method.__name__, method.__qualname__, method.__doc__ = name, f"Array.{name}", function.__doc__
    is_op = name in FORMS and function is getattr(_core, name)
    method.__wrapped__ = FORMS[name] if is_op else function  # type: ignore[attr-defined]
    return method


def _assign_real(self: Array, values: Any) -> None:
    _core.real(self)[...] = values


def _assign_imag(self: Array, values: Any) -> None:
    if self.dtype.kind != "c":
        raise TypeError(f"an array of {self.dtype.name} has no imaginary parts to assign to")
    _core.imag(self)[...] = values


def _assign_flat(self: Array, values: Any) -> None:
    FlatIterator(self)[...] = values


def install() -> None:
    properties = {
        "itemsize": property(lambda self: self.dtype.itemsize),
        "nbytes": property(lambda self: self.size * self.dtype.itemsize),
        "real": property(_core.real, _assign_real),
        "imag": property(_core.imag, _assign_imag),
        "flat": property(FlatIterator, _assign_flat),
    }
    text = {
        "__repr__": _format.describe,
        "__str__": _format.as_text,
        "__format__": _format.format_as,
    }
    functions = {name: _as_method(name) for name in _FUNCTIONS}
    for name, member in (_MEMBERS | functions | properties | text).items():
        setattr(Array, name, member)


def _one_or_many(values: tuple[Any, ...]) -> Any:
    """For both f((2, 3)) and f(2, 3)."""
    return values[0] if len(values) == 1 else values


@_method
def __array_namespace__(self: Array, /, *, api_version: str | None = None) -> ModuleType:
    """The stridewise module."""
    if api_version is not None and api_version not in API_VERSIONS:
        raise ValueError(f"the Array API version {api_version!r} is none of {API_VERSIONS}")
    return sys.modules["stridewise"]


@_method
def __dlpack__(
    self: Array,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    return self._export(stream, max_version, dl_device, copy)


@_method
def to_device(self: Array, device: _DeviceLike, *, stream: None = None) -> Array:
    """A copy on another device, or this array if it is there already."""
    if stream is not None:
        raise ValueError("to_device: stream must be None")
    return self._to_device(device)


@_method
def to_numpy(self: Array) -> Any:
    """As numpy.asarray. Without it, Matplotlib takes a matrix for a list of its rows."""
    return self.__array__()


@_method
def __contains__(self: Array, value: _Operand, /) -> bool:
    equal = self == value
    return isinstance(equal, Array) and bool(_core.any(equal))


@_method
def __divmod__(self: Array, other: _Operand, /) -> tuple[Array, Array]:
    return self // other, self % other


@_method
def __rdivmod__(self: Array, other: _Operand, /) -> tuple[Array, Array]:
    return _core.floor_divide(other, self), _core.remainder(other, self)


@_method
def __copy__(self: Array) -> Array:
    return self[()] if self._is_scalar else _core.copy(self)


@_method
def __deepcopy__(self: Array, memo: object, /) -> Array:
    return __copy__(self)


@_method
def __reduce_ex__(self: Array, protocol: int, /) -> tuple[Any, ...]:
    if self._is_scalar:
        return operator.getitem, (self[...], ())
    return _pickling.reduce_array(self, protocol)


@_method
def __sizeof__(self: Array) -> int:
    """With the elements, by which Dask judges a worker's memory."""
    return object.__sizeof__(self) + self.nbytes


@_method
def copy(self: Array, order: str = "C") -> Array:
    """Unlike the function, it gives a row-major array by default."""
    if order == "C":
        return _core.reshape(self, self.shape, copy=True)
    return in_order(self, order, copy=True)


@_method
def astype(
    self: Array,
    dtype: _DTypeLike,
    order: str = "K",
    casting: str = "unsafe",
    subok: bool = True,
    copy: bool = True,
) -> Array:
    if casting != "unsafe":
        check_cast("astype", self.dtype, _core.DType(dtype), casting)
    result = _core.astype(self, dtype, copy=copy)
    return result if order == "K" else in_order(result, order)


@_method
def fill(self: Array, value: _Operand) -> None:
    self[...] = value


@_method
def reshape(self: Array, *shape: _Integers, **keywords: Any) -> Array:
    return _core.reshape(self, _one_or_many(shape), **keywords)


@_method
def flatten(self: Array, order: str = "C") -> Array:
    return _core.reshape(self if order == "C" else self.ravel(order), -1, copy=True)


@_method
def transpose(self: Array, *axes: _Axes) -> Array:
    return _function("transpose")(self, _one_or_many(axes) if axes else None)  # type: ignore[no-any-return]


@_method
def compress(self: Array, condition: Any, axis: int | None = None, out: Array | None = None) -> Any:
    return _function("compress")(condition, self, axis, out)


@_method
def sort(self: Array, axis: int = -1, *arguments: Any, **keywords: Any) -> None:
    """Sorts in place."""
    self[...] = _core.sort(self, operator.index(axis), *arguments, **keywords)


@_method
def partition(
    self: Array, kth: _Integers, axis: int = -1, *arguments: Any, **keywords: Any
) -> None:
    """Partitions in place."""
    self[...] = _core.partition(self, kth, operator.index(axis), *arguments, **keywords)


_row_major_bytes = Array.tobytes


@_method
def tobytes(self: Array, order: str = "C") -> bytes:
    """The elements' bytes, by default in row-major order."""
    return _row_major_bytes(self if order == "C" else self.ravel(order))


@_method
def dumps(self: Array) -> bytes:
    """The array's pickle."""
    import pickle

    return pickle.dumps(self)


@_method
def dump(self: Array, file: _Path | BinaryIO) -> None:
    """Writes the array's pickle."""
    _write(file, self.dumps())


@_method
def tofile(self: Array, fid: _Path | BinaryIO, /, sep: str = "", format: str = "%s") -> None:
    """Writes the elements in row-major order: their bytes, or with a separator their text."""
    if sep:
        _write(fid, sep.join(format % value for value in self.ravel().tolist()).encode())
    else:
        _write(fid, self.tobytes())


def _write(file: _Path | BinaryIO, data: bytes) -> None:
    if isinstance(file, str | bytes | os.PathLike):
        with open(file, "wb") as opened:
            opened.write(data)
    else:
        file.flush()  # What a text file holds so far must come first.
        getattr(file, "buffer", file).write(data)
