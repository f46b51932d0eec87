"""NumPy's spellings of medians, quantiles and partial sorts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, align_weights, as_array, as_arrays
from stridewise._names._forms import numpy_form

__all__ = ["nanmedian", "nanpercentile", "nanquantile", "percentile"]

type _Axes = int | Sequence[int] | None


@numpy_form("median", refusals=True)
def _median(
    a: ArrayLike,
    axis: _Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    skip_nan: bool = False,
) -> Array:
    return _core.median(as_array(a), axis, keepdims=keepdims, skip_nan=skip_nan, out=out)


def nanmedian(
    a: ArrayLike,
    axis: _Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The median of the elements that are not NaN."""
    return _median(a, axis, out, keepdims=keepdims, skip_nan=True)


def _fractions(q: ArrayLike, x: Array) -> Any:
    """Python's numbers stay such, so that they adapt to the dtype of x."""
    return q if isinstance(q, int | float) else as_array(q, x.device)


@numpy_form("quantile", refusals=True)
def _quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: _Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
    skip_nan: bool = False,
) -> Array:
    if weights is None:
        x = as_array(a)
    else:
        x, weights = as_arrays(a, weights)
        if axis is not None:
            weights = _core.broadcast_to(align_weights("quantile", weights, x, axis), x.shape)
    options: dict[str, Any] = {"weights": weights, "keepdims": keepdims, "skip_nan": skip_nan}
    return _core.quantile(x, _fractions(q, x), axis, method=method, out=out, **options)


def nanquantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: _Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The quantiles of the elements that are not NaN."""
    return _quantile(a, q, axis, out, False, method, keepdims, weights=weights, skip_nan=True)


def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: _Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """As quantile, with q from 0 to 100."""
    x = as_array(a)
    return _quantile(x, _fractions(q, x) / 100, axis, out, False, method, keepdims, weights=weights)


def nanpercentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: _Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The percentiles of the elements that are not NaN."""
    x = as_array(a)
    return nanquantile(
        x, _fractions(q, x) / 100, axis, out, False, method, keepdims, weights=weights
    )


def _check_selection(name: str, kind: str, order: None) -> None:
    if kind != "introselect":
        raise ValueError(f"{name}: kind must be 'introselect', not {kind!r}")
    if order is not None:
        raise ValueError(f"{name}: order names fields, which an Array does not have")


@numpy_form("partition", refusals=True)
def _partition(
    a: ArrayLike,
    kth: int | Sequence[int],
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> Array:
    _check_selection("partition", kind, order)
    return _core.partition(as_array(a), kth, axis)


@numpy_form("argpartition", refusals=True)
def _argpartition(
    a: ArrayLike,
    kth: int | Sequence[int],
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> Array:
    _check_selection("argpartition", kind, order)
    return _core.argpartition(as_array(a), kth, axis)
