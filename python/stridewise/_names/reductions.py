"""NumPy's parameters of the reductions, and running totals."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from stridewise import _core
from stridewise._core import Array, DType
from stridewise._names import ufuncs
from stridewise._names._common import ArrayLike, along, as_array
from stridewise._names._forms import numpy_form, skipping_missing
from stridewise._names._operands import as_mask, default_float, deliver, is_inexact

if TYPE_CHECKING:
    from stridewise._core import _Axes, _DTypeLike

    type _Type = _DTypeLike | None
    type _Out = Array | None

__all__ = ["amax", "amin", "cumprod", "cumsum", "ptp"]


@numpy_form("sum", skips_missing=True)
def _sum(
    a: ArrayLike,
    axis: _Axes = None,
    dtype: _Type = None,
    out: _Out = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    return ufuncs.add.reduce(a, axis, dtype, out, keepdims, initial, where)


@numpy_form("prod", skips_missing=True)
def _prod(
    a: ArrayLike,
    axis: _Axes = None,
    dtype: _Type = None,
    out: _Out = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    return ufuncs.multiply.reduce(a, axis, dtype, out, keepdims, initial, where)


@numpy_form("max", skips_missing=True)
def _max(
    a: ArrayLike,
    axis: _Axes = None,
    out: _Out = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    return ufuncs.maximum.reduce(a, axis, None, out, keepdims, initial, where)


@numpy_form("min", skips_missing=True)
def _min(
    a: ArrayLike,
    axis: _Axes = None,
    out: _Out = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    return ufuncs.minimum.reduce(a, axis, None, out, keepdims, initial, where)


amax = _core.max
amin = _core.min


@numpy_form("all", skips_missing=True)
def _all(
    a: ArrayLike,
    axis: _Axes = None,
    out: _Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    dtype: None = None,  # NumPy passes it to the methods of others' arrays.
) -> Array:
    return ufuncs.logical_and.reduce(a, axis, dtype, out, keepdims, None, where)


@numpy_form("any", skips_missing=True)
def _any(
    a: ArrayLike,
    axis: _Axes = None,
    out: _Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    dtype: None = None,
) -> Array:
    return ufuncs.logical_or.reduce(a, axis, dtype, out, keepdims, None, where)


@numpy_form("argmax", skips_missing=True)
def _argmax(a: ArrayLike, axis: _Axes = None, out: _Out = None, keepdims: bool = False) -> Array:
    return _core.argmax(as_array(a), axis, keepdims=keepdims, out=out)


@numpy_form("argmin", skips_missing=True)
def _argmin(a: ArrayLike, axis: _Axes = None, out: _Out = None, keepdims: bool = False) -> Array:
    return _core.argmin(as_array(a), axis, keepdims=keepdims, out=out)


@numpy_form("count_nonzero")
def _count_nonzero(a: ArrayLike, axis: _Axes = None, *, keepdims: bool = False) -> Array:
    return _core.count_nonzero(as_array(a), axis, keepdims=keepdims)


def ptp(a: ArrayLike, axis: _Axes = None, out: _Out = None, keepdims: bool = False) -> Array:
    """The largest element less the smallest, along the axes."""
    a = as_array(a)
    largest, smallest = _core.max(a, axis, keepdims=keepdims), _core.min(a, axis, keepdims=keepdims)
    return _core.subtract(largest, smallest, out=out)


def _typed(a: ArrayLike, dtype: _Type) -> Array:
    return as_array(a) if dtype is None else _core.astype(as_array(a), dtype, copy=False)


def _finish(name: str, result: Array, dtype: _Type, out: _Out) -> Array:
    """A `dtype` is that of the result too, even if it is an integer."""
    if dtype is not None:
        result = _core.astype(result, dtype, copy=False)
    return deliver(name, result, out, "unsafe")


class _Masked:
    """The elements of an array that a mask keeps, in a float that is wide enough for their sums."""

    def __init__(self, name: str, a: Array, axis: _Axes, where: ArrayLike) -> None:
        self.dtype: DType = a.dtype if is_inexact(a.dtype) else default_float(a.device)
        self.values = _core.astype(a, _core.result_type(self.dtype, _core.float32), copy=False)
        self._mask = _core.broadcast_to(as_mask(name, where, a.device), a.shape)
        self._axis = axis

    def mean(self, values: Array, keepdims: bool, correction: float = 0) -> Array:
        total = _core.sum(_core.where(self._mask, values, 0), self._axis, keepdims=keepdims)
        count = _core.count_nonzero(self._mask, self._axis, keepdims=keepdims)
        divisor = _core.astype(count, _core.finfo(total.dtype).dtype) - correction
        return total / _core.maximum(divisor, 0)


@numpy_form("mean", skips_missing=True)
def _mean(
    a: ArrayLike,
    axis: _Axes = None,
    dtype: _Type = None,
    out: _Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    a = _typed(a, dtype)
    if where is not True:
        masked = _Masked("mean", a, axis, where)
        return _finish("mean", masked.mean(masked.values, keepdims), dtype or masked.dtype, out)
    if dtype is None or is_inexact(a.dtype):
        return _core.mean(a, axis, keepdims=keepdims, out=out)
    return _finish("mean", _core.mean(a, axis, keepdims=keepdims), dtype, out)


def define_spread(name: str, compute: Callable[..., Array], *, refusals: bool = False) -> None:
    """Gives an op such as `var` its form, which leaves to `compute` all but the arguments."""

    @numpy_form(name, refusals=refusals, skips_missing=not name.startswith("nan"))
    def form(
        a: ArrayLike,
        axis: _Axes = None,
        dtype: _Type = None,
        out: _Out = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
        mean: ArrayLike = None,
        correction: float | None = None,
    ) -> Array:
        if correction is not None and ddof != 0:
            raise ValueError(f"{name} takes ddof or correction, but not both")
        if dtype is not None and not is_inexact(DType(dtype)):
            raise TypeError(f"{name}: dtype must be a float, not {DType(dtype).name}")
        ddof = ddof if correction is None else correction
        result = compute(name, _typed(a, dtype), axis, ddof, keepdims, where, mean)
        return deliver(name, result, out)


def spread(
    name: str, x: Array, axis: _Axes, ddof: float, keepdims: bool, where: ArrayLike, mean: ArrayLike
) -> Array:
    """What `var` or `std` gives."""
    if where is True and mean is None:
        return getattr(_core, name)(x, axis, correction=ddof, keepdims=keepdims)  # type: ignore[no-any-return]
    masked = _Masked(name, x, axis, where)
    centre = masked.mean(masked.values, True) if mean is None else as_array(mean, x.device)
    distances = masked.values - centre
    variance = masked.mean(_core.real(distances * _core.conj(distances)), keepdims, ddof)
    result = _core.sqrt(variance) if name == "std" else variance
    return _core.astype(result, _core.finfo(masked.dtype).dtype, copy=False)


define_spread("var", spread)
define_spread("std", spread)


@skipping_missing("cumsum")
def cumsum(a: ArrayLike, axis: int | None = None, dtype: _Type = None, out: _Out = None) -> Array:
    """The running sum along an axis; without one, of the flattened array."""
    return _core.cumulative_sum(*along("cumsum", as_array(a), axis), dtype, out=out)


@skipping_missing("cumprod")
def cumprod(a: ArrayLike, axis: int | None = None, dtype: _Type = None, out: _Out = None) -> Array:
    """The running product along an axis; without one, of the flattened array."""
    return _core.cumulative_prod(*along("cumprod", as_array(a), axis), dtype, out=out)
