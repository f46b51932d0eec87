"""NumPy's parameters of the reductions that leave out NaNs."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_array
from stridewise._names._forms import FORMS, numpy_form
from stridewise._names._operands import as_mask, deliver, is_inexact, select
from stridewise._names.reductions import define_spread, spread

if TYPE_CHECKING:
    from stridewise._core import _Axes, _DTypeLike

    type _Type = _DTypeLike | None
    type _Out = Array | None

__all__: list[str] = []


def _numbers(name: str, x: Array, where: ArrayLike) -> Array:
    """The mask of the elements that count."""
    return _core.broadcast_to(as_mask(name, where, x.device), x.shape) & ~_core.isnan(x)


def _with_nans(name: str, x: Array, dtype: _Type, where: ArrayLike) -> Array:
    """x in the dtype, with NaNs where the mask is false."""
    if dtype is not None:
        x = _core.astype(x, dtype, copy=False)
        if not is_inexact(x.dtype):
            raise TypeError(f"{name}: the dtype for floats must be a float, not {x.dtype.name}")
    return x if where is True else _core.where(_numbers(name, x, where), x, math.nan)


def _define_total(name: str, identity: int) -> None:
    @numpy_form(f"nan{name}", refusals=True)
    def total(
        a: ArrayLike,
        axis: _Axes = None,
        dtype: _Type = None,
        out: _Out = None,
        keepdims: bool = False,
        initial: ArrayLike = None,
        where: ArrayLike = True,
    ) -> Any:
        x = as_array(a)
        if is_inexact(x.dtype):
            x = _core.where(_core.isnan(x), identity, x)
        return FORMS[name](x, axis, dtype, out, keepdims, initial, where)

    running = getattr(_core, f"nancum{name}")

    @numpy_form(running.__name__, refusals=True)
    def totals(a: ArrayLike, axis: int | None = None, dtype: _Type = None, out: _Out = None) -> Any:
        return running(as_array(a), axis, dtype, out=out)


def _define_extreme(name: str) -> None:
    op, find = getattr(_core, f"nan{name}"), getattr(_core, f"nanarg{name}")

    @numpy_form(op.__name__, refusals=True)
    def extreme(
        a: ArrayLike,
        axis: _Axes = None,
        out: _Out = None,
        keepdims: bool = False,
        initial: ArrayLike = None,
        where: ArrayLike = True,
    ) -> Any:
        x = as_array(a)
        if initial is None and where is True:
            return deliver(op.__name__, op(x, axis, keepdims=keepdims), out, "unsafe")
        return FORMS[name](x, axis, out, keepdims, initial, _numbers(op.__name__, x, where))

    @numpy_form(find.__name__, refusals=True)
    def position(
        a: ArrayLike, axis: int | None = None, out: _Out = None, *, keepdims: bool = False
    ) -> Any:
        return find(as_array(a), axis, keepdims=keepdims, out=out)


@numpy_form("nanmean", refusals=True)
def _nanmean(
    a: ArrayLike,
    axis: _Axes = None,
    dtype: _Type = None,
    out: _Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Any:
    x = as_array(a)
    if not is_inexact(x.dtype):
        return FORMS["mean"](x, axis, dtype, out, keepdims, where=where)
    mean = _core.nanmean(_with_nans("nanmean", x, dtype, where), axis, keepdims=keepdims)
    return deliver("nanmean", mean, out)


def _nan_spread(
    name: str, x: Array, axis: _Axes, ddof: float, keepdims: bool, where: ArrayLike, mean: ArrayLike
) -> Any:
    plain = name.removeprefix("nan")
    if not is_inexact(x.dtype):
        return spread(plain, x, axis, ddof, keepdims, where, mean)
    x = _with_nans(name, x, None, where)
    if mean is None:
        return getattr(_core, name)(x, axis, correction=ddof, keepdims=keepdims)
    kept = ~_core.isnan(x)
    has_freedom = _core.count_nonzero(kept, axis, keepdims=keepdims) > ddof
    return select(has_freedom, spread(plain, x, axis, ddof, keepdims, kept, mean), math.nan)


_define_total("sum", 0)
_define_total("prod", 1)
_define_extreme("min")
_define_extreme("max")
define_spread("nanvar", _nan_spread, refusals=True)
define_spread("nanstd", _nan_spread, refusals=True)
