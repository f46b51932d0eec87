"""NumPy's spellings for the samples of a function: interpolation, filters and calculus."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import (
    ArrayLike,
    as_array,
    as_arrays,
    as_operand,
    as_shape,
    device_of,
    index_along,
    normalize_axis,
)
from stridewise._names._forms import numpy_form
from stridewise._names._fusing import call_fused_if_large
from stridewise._names._operands import as_operands
from stridewise._names.dimensions import with_rank

__all__ = ["trapezoid"]

_MODES: dict[object, str] = {0: "valid", 1: "same", 2: "full"}


@numpy_form("interp", refusals=True)
def _interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: ArrayLike = None,
    right: ArrayLike = None,
    period: ArrayLike = None,
    *,
    out: Array | None = None,
) -> Array:
    device = device_of(x, xp, fp)
    knots = as_array(xp, device), as_array(fp, device)
    return _core.interp(as_operand(x, device), *knots, left, right, period, out=out)


@numpy_form("convolve", refusals=True)
def _convolve(a: ArrayLike, v: ArrayLike, mode: Any = "full", *, out: Array | None = None) -> Array:
    a, v = (with_rank(each, 1) for each in as_arrays(a, v))
    return _core.convolve(a, v, _MODES.get(mode, mode), out=out)


@numpy_form("correlate", refusals=True)
def _correlate(
    a: ArrayLike, v: ArrayLike, mode: Any = "valid", *, out: Array | None = None
) -> Array:
    a, v = as_arrays(a, v)
    return _core.correlate(a, v, _MODES.get(mode, mode), out=out)


@numpy_form("gradient", refusals=True)
def _gradient(
    f: ArrayLike,
    *varargs: ArrayLike,
    axis: int | Sequence[int] | None = None,
    edge_order: int = 1,
    spacing: ArrayLike = 1.0,
    out: Array | None = None,
) -> Array | tuple[Array, ...]:
    x, *spacings = as_operands(as_array(f, device_of(f, varargs)), *(varargs or [spacing]))
    named = range(x.ndim) if axis is None else as_shape(axis)
    axes = [normalize_axis("gradient", each, x.ndim) for each in named]
    if len(set(axes)) < len(axes):
        raise ValueError(f"gradient: an axis is named twice in {axis}")
    if len(spacings) == 1 and getattr(spacings[0], "ndim", 0) == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: needs one number, or a spacing for each of {len(axes)} axes")
    if out is not None and len(axes) != 1:
        raise TypeError(f"gradient: out needs one axis, not {len(axes)}")
    results = tuple(
        _core.gradient(x, step, axis=each, edge_order=edge_order, out=out)
        for step, each in zip(spacings, axes, strict=True)
    )
    return results[0] if len(results) == 1 else results


def trapezoid(y: ArrayLike, x: ArrayLike = None, dx: ArrayLike = 1.0, axis: int = -1) -> Array:
    """The integral along an axis by the trapezoidal rule, at the positions x or in steps of dx."""
    y = as_array(y, device_of(y, x, dx))
    axis = normalize_axis("trapezoid", axis, y.ndim) - y.ndim
    if x is None:
        steps = as_operands(y, dx)[1]
    elif (x := as_array(x, y.device)).ndim == 1:
        steps = _core.diff(x)[:, *[None] * (-1 - axis)]
    else:
        steps = _core.diff(x, axis=axis)
    return call_fused_if_large(_sum_of_trapezoids, y.size, y, steps, axis)


def _sum_of_trapezoids(y: Array, steps: Any, axis: int) -> Array:
    later, earlier = (y[index_along(y, axis, part)] for part in (slice(1, None), slice(-1)))
    return _core.sum(steps * (later + earlier) / 2.0, axis)
