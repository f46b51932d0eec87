"""New arrays, and NumPy's `order`, `like` and `shape` for the ops that make them."""

from __future__ import annotations

import itertools
import math
import types
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from stridewise import _core
from stridewise._core import Array, DType
from stridewise._exchange import asarray, chosen_device
from stridewise._names._common import (
    ArrayLike,
    as_array,
    as_operand,
    as_shape,
    check_target,
    device_of,
)
from stridewise._names._forms import numpy_form
from stridewise._names._operands import check_cast
from stridewise._names.dimensions import with_rank
from stridewise._order import in_order, is_row_major, layout_order, memory_order, resolve_order

if TYPE_CHECKING:
    from collections.abc import Buffer

    from stridewise._core import _DeviceLike

__all__ = [
    "array",
    "asanyarray",
    "asarray_chkfinite",
    "ascontiguousarray",
    "asfortranarray",
    "copyto",
    "frombuffer",
    "fromiter",
    "isfortran",
    "ndarray",
    "require",
]

ndarray = Array
asanyarray = asarray


def array(
    object: ArrayLike,
    dtype: Any = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    like: Array | None = None,
    device: _DeviceLike | None = None,
) -> Array:
    """As asarray, but a copy by default, and with at least `ndmin` axes."""
    x = asarray(object, dtype, device=device, copy=copy, like=like)
    return with_rank(x if order == "K" else in_order(x, order, None if copy else copy), ndmin)


def ascontiguousarray(a: ArrayLike, dtype: Any = None, *, like: Array | None = None) -> Array:
    """A row-major array of at least one axis; a copy only if need be."""
    return with_rank(asarray(a, dtype, "C", like=like), 1)


def asfortranarray(a: ArrayLike, dtype: Any = None, *, like: Array | None = None) -> Array:
    """A column-major array of at least one axis; a copy only if need be."""
    return with_rank(asarray(a, dtype, "F", like=like), 1)


def isfortran(a: Array) -> bool:
    """Whether the array is column-major, and not row-major too."""
    return is_row_major(a.T) and not is_row_major(a)


def asarray_chkfinite(a: ArrayLike, dtype: Any = None, order: str | None = None) -> Array:
    """As asarray, but refuses infinities and NaNs."""
    x = asarray(a, dtype, order)
    if not _core.all(_core.isfinite(x)):
        raise ValueError("asarray_chkfinite: the array holds an infinity or a NaN")
    return x


def require(
    a: ArrayLike,
    dtype: Any = None,
    requirements: Iterable[str] | None = None,
    *,
    like: Array | None = None,
) -> Array:
    """An array in the order "C" or "F" if that is required, and a copy for "W" or "O"."""
    needs = {requirement[0].upper() for requirement in requirements or ()}
    orders = needs & set("CF")
    if len(orders) > 1 or needs - set("CFAWOE"):
        raise ValueError(f"require: cannot meet the requirements {requirements!r}")
    copy = True if needs & set("WO") else None
    return asarray(a, dtype, min(orders, default=None), copy=copy, like=like)


def copyto(dst: Array, src: ArrayLike, casting: str = "same_kind", where: ArrayLike = True) -> None:
    """Assigns src to dst, at the places where `where` is true."""
    check_target("copyto", dst)
    values = as_operand(src, dst.device)
    source = values.dtype if isinstance(values, Array) else _core.result_type(dst, values)
    check_cast("copyto", source, dst.dtype, casting)
    values = asarray(values, dst.dtype, device=None if isinstance(values, Array) else dst.device)
    if where is not True:
        mask = as_array(where, dst.device)
        check_cast("copyto", mask.dtype, _core.bool, "safe")
        values = _core.where(mask, values, dst)
    dst[...] = values


def fromiter(
    iter: Iterable[Any], dtype: Any, count: int = -1, *, like: Array | None = None
) -> Array:
    """A vector of an iterable's items, or of its first `count`."""
    items = list(iter if count < 0 else itertools.islice(iter, count))
    if len(items) < count:
        raise ValueError(f"fromiter: count is {count}, but there are only {len(items)} items")
    return asarray(items, dtype, like=like)


def frombuffer(
    buffer: Buffer,
    dtype: Any = float,
    count: int = -1,
    offset: int = 0,
    *,
    like: Array | None = None,
) -> Array:
    """A vector of the bytes of a buffer, from `offset` on. A CPU device shares them."""
    data, size = memoryview(buffer).cast("B"), DType(dtype).itemsize
    if not 0 <= offset <= len(data):
        raise ValueError(f"frombuffer: the offset {offset} is outside the {len(data)} bytes")
    data = data[offset:]
    needed = len(data) if count < 0 else count * size
    if needed > len(data) or needed % size:
        elements = "whole" if count < 0 else count
        raise ValueError(
            f"frombuffer: {len(data)} bytes make no {elements} {DType(dtype)} elements"
        )
    return asarray(data[:needed], like=like)._alias(dtype, needed // size)


def _construct(
    shape: Any = None,
    dtype: Any = None,
    buffer: Buffer | None = None,
    offset: int = 0,
    strides: None = None,
    order: str | None = None,
) -> Array:
    if shape is None:
        raise TypeError("ndarray needs a shape; make an Array of values with asarray")
    if strides is not None:
        raise TypeError("ndarray takes no strides; use lib.stride_tricks.as_strided")
    if buffer is None:
        return _new(_core.empty, shape, order, dtype)

    def make(extents: tuple[int, ...]) -> Array:
        return _core.reshape(frombuffer(buffer, dtype, math.prod(extents), offset), extents)

    return _new(make, shape, order)


Array._construct = staticmethod(_construct)  # type: ignore[attr-defined]
Array.__class_getitem__ = classmethod(types.GenericAlias)  # type: ignore[attr-defined]
DType.__class_getitem__ = classmethod(types.GenericAlias)  # type: ignore[attr-defined]


def _new(make: Callable[..., Array], shape: Any, order: Any, *args: Any, **kwargs: Any) -> Array:
    if resolve_order(order, allowed="CF") == "F":
        return make(as_shape(shape)[::-1], *args, **kwargs).T
    return make(as_shape(shape), *args, **kwargs)


def _new_like(
    make: Callable[..., Array], a: ArrayLike, dtype: Any, order: Any, shape: Any, device: Any
) -> Array:
    model = as_array(a)
    extents = model.shape if shape is None else as_shape(shape)
    axes = list(range(len(extents)))
    order = layout_order(order, model)
    if order == "F":
        axes.reverse()
    elif order == "K" and len(extents) == model.ndim and not _core._Tracer.is_exporting():
        axes = memory_order(model)
    dtype = model.dtype if dtype is None else dtype
    made = make([extents[axis] for axis in axes], dtype, device=device or model.device)
    return _core.permute_dims(made, [axes.index(axis) for axis in range(len(axes))])


def _add_forms(name: str) -> None:
    make = getattr(_core, name)

    @numpy_form(name)
    def new(
        shape: Any, dtype: Any = None, order: str = "C", *, device: Any = None, like: Any = None
    ) -> Array:
        return _new(make, shape, order, dtype, device=chosen_device(device, like))

    @numpy_form(f"{name}_like")
    def new_like(
        a: ArrayLike = None,
        dtype: Any = None,
        order: str = "K",
        subok: bool = True,
        shape: Any = None,
        *,
        device: Any = None,
        prototype: ArrayLike = None,
    ) -> Array:
        return _new_like(make, prototype if a is None else a, dtype, order, shape, device)


for _name in ("empty", "ones", "zeros"):
    _add_forms(_name)


@numpy_form("full", refusals=True)
def _full(
    shape: Any,
    fill_value: ArrayLike,
    dtype: Any = None,
    order: str = "C",
    *,
    device: Any = None,
    like: Any = None,
) -> Array:
    device = chosen_device(device, like) or device_of(fill_value)
    value = as_operand(fill_value, device)
    if dtype is not None and DType(dtype).kind in "biu":  # The op refuses to drop a fraction.
        value = asarray(value, dtype, device=device)
    filled = _core.full(as_shape(shape), value, dtype, device=device)
    return in_order(filled, resolve_order(order, allowed="CF"))


@numpy_form("full_like", refusals=True)
def _full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: Any = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Any = None,
) -> Array:
    result = _new_like(_core.empty, a, dtype, order, shape, device)
    copyto(result, fill_value, "unsafe")
    return result


@numpy_form("copy")
def _copy(a: ArrayLike, order: str = "K", subok: bool = False) -> Array:
    return in_order(as_array(a), order, copy=True)
