"""The members of an Array that only respell a function, with NumPy's parameters.

_core.pyi declares them.
"""

from __future__ import annotations

import operator
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

from stridewise import _core, _format, _pickling
from stridewise._core import Array
from stridewise._exchange import asarray
from stridewise._info import API_VERSIONS

if TYPE_CHECKING:
    from stridewise._core import _Axes, _DeviceLike, _DTypeLike, _Integers, _Operand

    type _Type = _DTypeLike | None
    type _Out = Array | None

_MEMBERS: dict[str, object] = {}


def _method[F](function: F) -> F:
    _MEMBERS[function.__name__] = function  # type: ignore[attr-defined]
    return function


def install() -> None:
    properties = {
        "itemsize": property(lambda self: self.dtype.itemsize),
        "nbytes": property(lambda self: self.size * self.dtype.itemsize),
        "real": property(lambda self: _core.real(self)),
        "imag": property(lambda self: _core.imag(self)),
    }
    text = {
        "__repr__": _format.describe,
        "__str__": _format.as_text,
        "__format__": _format.format_as,
    }
    for name, member in (_MEMBERS | properties | text).items():
        setattr(Array, name, member)


def _as(x: Array, dtype: _Type) -> Array:
    return x if dtype is None else _core.astype(x, dtype, copy=False)


def _along(x: Array, axis: int | None) -> tuple[Array, int]:
    """To NumPy, no axis means the flattened array."""
    return (_core.reshape(x, -1), 0) if axis is None else (x, axis)


def _one_or_many(values: tuple[Any, ...]) -> Any:
    """For both f((2, 3)) and f(2, 3)."""
    return values[0] if len(values) == 1 else values


def index_array(indices: Any, x: Array) -> Array:
    """As in x[indices], lists and NumPy's arrays come to the device."""
    if isinstance(indices, Array):
        return indices
    array = asarray(indices, device=x.device)
    return array if array.size else _core.astype(array, _core.int32)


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
def copy(self: Array) -> Array:
    return _core.reshape(self, self.shape, copy=True)  # Row-major, as NumPy's method gives.


@_method
def astype(self: Array, dtype: _DTypeLike, *, copy: bool = True) -> Array:
    return _core.astype(self, dtype, copy=copy)


@_method
def fill(self: Array, value: _Operand) -> None:
    self[...] = value


@_method
def reshape(self: Array, *shape: _Integers, copy: bool | None = None) -> Array:
    return _core.reshape(self, _one_or_many(shape), copy=copy)


@_method
def ravel(self: Array) -> Array:
    flat = _core.reshape(self, -1)
    if _core._Tracer.is_exporting():  # A program takes any strides.
        return flat
    return flat if flat.size < 2 or flat.strides == (1,) else _core.copy(flat)


@_method
def flatten(self: Array) -> Array:
    return _core.reshape(self, -1, copy=True)


@_method
def squeeze(self: Array, axis: _Axes = None) -> Array:
    return _core.squeeze(self, axis)


@_method
def transpose(self: Array, *axes: _Axes) -> Array:
    order = _one_or_many(axes) if axes else None
    return self.T if order is None else _core.permute_dims(self, order)


@_method
def swapaxes(self: Array, axis1: int, axis2: int) -> Array:
    order = list(range(self.ndim))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return _core.permute_dims(self, order)


@_method
def take(self: Array, indices: Any, axis: int | None = None, out: _Out = None) -> Array:
    return _core.take(self, index_array(indices, self), axis, out=out)


@_method
def nonzero(self: Array) -> tuple[Array, ...]:
    return _core.nonzero(self)


@_method
def conj(self: Array) -> Array:
    return _core.conj(self)


@_method
def clip(
    self: Array, min: _Operand | None = None, max: _Operand | None = None, out: _Out = None
) -> Array:
    return _core.clip(self, min, max, out=out)


@_method
def dot(self: Array, b: Array, out: _Out = None) -> Array:
    if self.ndim == 0 or getattr(b, "ndim", 0) == 0:
        return _core.multiply(self, b, out=out)
    if self.ndim == 1 and b.ndim == 1:
        return _core.matmul(self, b, out=out)
    return _core.tensordot(self, b, ([-1], [-2 if b.ndim > 1 else -1]), out=out)


@_method
def argsort(self: Array, axis: int | None = -1) -> Array:
    return _core.argsort(*_along(self, axis))


@_method
def cumsum(self: Array, axis: int | None = None, dtype: _Type = None, out: _Out = None) -> Array:
    return _core.cumulative_sum(*_along(self, axis), dtype, out=out)


@_method
def cumprod(self: Array, axis: int | None = None, dtype: _Type = None, out: _Out = None) -> Array:
    return _core.cumulative_prod(*_along(self, axis), dtype, out=out)


@_method
def sum(
    self: Array, axis: _Axes = None, dtype: _Type = None, out: _Out = None, keepdims: bool = False
) -> Array:
    return _core.sum(self, axis, dtype, keepdims=keepdims, out=out)


@_method
def prod(
    self: Array, axis: _Axes = None, dtype: _Type = None, out: _Out = None, keepdims: bool = False
) -> Array:
    return _core.prod(self, axis, dtype, keepdims=keepdims, out=out)


@_method
def mean(
    self: Array, axis: _Axes = None, dtype: _Type = None, out: _Out = None, keepdims: bool = False
) -> Array:
    return _core.mean(_as(self, dtype), axis, keepdims=keepdims, out=out)


@_method
def var(
    self: Array,
    axis: _Axes = None,
    dtype: _Type = None,
    out: _Out = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    return _core.var(_as(self, dtype), axis, correction=ddof, keepdims=keepdims, out=out)


@_method
def std(
    self: Array,
    axis: _Axes = None,
    dtype: _Type = None,
    out: _Out = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    return _core.std(_as(self, dtype), axis, correction=ddof, keepdims=keepdims, out=out)


def _add_reduction(name: str) -> None:
    def reduce(self: Array, axis: _Axes = None, out: _Out = None, keepdims: bool = False) -> Any:
        return getattr(_core, name)(self, axis, keepdims=keepdims, out=out)

    reduce.__name__ = reduce.__qualname__ = name
    _method(reduce)


for _name in ("min", "max", "argmin", "argmax", "all", "any"):
    _add_reduction(_name)
